# shellcheck shell=bash
# Shared by the scripts in this folder: finds what is missing, says so, and installs it.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PATH:/usr/sbin:${CARGO_HOME:-$HOME/.cargo}/bin
# Cargo's profile. A script that measures or ships the program sets it to release first.
export WIELD_PROFILE=${WIELD_PROFILE:-quick}
export BIN_DIR=${CARGO_TARGET_DIR:-$PWD/target}/$WIELD_PROFILE

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# confirm QUESTION: no is the default, and the answer where nobody can be asked.
confirm() {
  local answer
  printf '%s [y/N] ' "$1" >&2
  read -r answer || say "(no answer)"
  [[ ${answer:-} == [yY]* ]]
}

# at_least HAVE WANT: compares two version numbers.
at_least() { [[ $(printf '%s\n' "$2" "$1" | sort -V | head -n 1) == "$2" ]]; }

has_browser() {
  local name
  [[ -n ${WIELD_BROWSER:-} ]] && return
  for name in chromium chromium-browser brave-browser brave microsoft-edge microsoft-edge-stable \
    vivaldi vivaldi-stable google-chrome google-chrome-stable; do
    has "$name" && return
  done
  for name in Chromium "Brave Browser" "Microsoft Edge" Vivaldi "Google Chrome"; do
    [[ -d /Applications/$name.app ]] && return
  done
  return 1
}

# Debian keeps the server's programs off the PATH.
has_postgres() { has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; }

# package_for MANAGER COMMAND
package_for() {
  case $1:$2 in
  apt-get:cc) echo build-essential ;;
  *:cc) echo gcc ;;
  brew:node | brew:npm) echo node ;;
  *:node) echo nodejs ;;
  dnf:shellcheck) echo ShellCheck ;;
  dnf:initdb) echo postgresql-server ;;
  *:initdb) echo postgresql ;;
  *) echo "$2" ;;
  esac
}

# need COMMAND...: installs the system's packages for those that are missing. Any browser of the
# Chromium family does for `chromium`.
need() {
  local command manager missing=() packages=() install
  for command; do
    case $command in
    chromium) has_browser ;;
    initdb) has_postgres ;;
    *) has "$command" ;;
    esac || missing+=("$command")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Missing: ${missing[*]}"
  for manager in apt-get dnf pacman brew none; do has "$manager" && break; done
  for command in "${missing[@]}"; do packages+=("$(package_for "$manager" "$command")"); done
  case $manager in
  apt-get) install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${packages[*]}" ;;
  dnf) install="dnf install -y ${packages[*]}" ;;
  pacman) install="pacman -S --needed --noconfirm ${packages[*]}" ;;
  brew) install="brew install ${packages[*]}" ;;
  *) die "Install that with your system's package manager, and run this again." ;;
  esac
  say "This installs it: $install"
  if ((EUID == 0)) || [[ $manager == brew ]]; then
    sh -c "$install" >&2
  elif has sudo && confirm "Run that with sudo?"; then
    sudo sh -c "$install" >&2
  else
    die "Nothing was installed. Run that command as root, and then this one again."
  fi
}

need_rust() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  if ! has cargo; then
    say "Missing: Rust. Its own installer, https://sh.rustup.rs, puts it in ~/.cargo and ~/.rustup."
    confirm "Download and run it?" || die "Install Rust $wanted or newer from https://rustup.rs, and run this again."
    need curl
    curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
  fi
  found=$(cargo --version | cut -d ' ' -f 2)
  at_least "$found" "$wanted" || die "Wield needs Rust $wanted or newer, and this is $found. Run \`rustup update\`, or see https://rustup.rs."
  need cc
}

need_node_modules() {
  need node npm
  at_least "$(node --version | tr -d v)" 20.19 || die "The tests need Node.js 20.19 or newer: https://nodejs.org"
  [[ node_modules/.package-lock.json -nt package-lock.json ]] && return
  say "Installing the linters and the test client into node_modules"
  npm ci --no-audit --no-fund --ignore-scripts --loglevel=error >&2
}

# shellcheck disable=SC2120 # Only some scripts pass flags on to Cargo.
build() {
  [[ -x $BIN_DIR/wield ]] || say "Building Wield. The first time takes a few minutes."
  cargo build --profile "$WIELD_PROFILE" --locked --workspace --bins "$@"
}
