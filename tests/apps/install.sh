# shellcheck shell=bash
# Installs the apps: each into a folder of its own in the cache, and what they run on from the
# system's packages. The installers chain with &&, as `set -e` does not reach them.

CACHE=$(realpath -m "${WIELD_APPS_CACHE:-$HOME/.cache/wield-apps}")
# The exit status by which tests know to skip.
CANNOT_INSTALL=69

cannot_install() {
  say "$*"
  exit "$CANNOT_INSTALL"
}

# system NAME...: `need` of scripts/lib.sh, which says what is missing and asks before it uses sudo.
# It runs in a shell of its own, as that file changes the folder.
system() {
  bash -c 'source "$0" && need "$@"' "$APPS/../../scripts/lib.sh" "$@" || exit "$CANNOT_INSTALL"
}

# debian PACKAGE...: the release fixes the version; an exact pin would break with each security update.
debian() {
  local package status missing=()
  command -v apt-get >/dev/null || cannot_install "it needs Debian's packages: $*"
  for package; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) || true
    [[ $status == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || system "${missing[@]}"
}

python_with_venv() {
  system python3
  python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
}

# cached NAME INSTALLER ARG...: sets PREFIX to NAME's place in the cache, and
# runs the installer unless it has already finished there.
cached() {
  PREFIX=$CACHE/$1
  shift
  [[ -e $PREFIX/.installed ]] && return
  say "installing ${*:2} into $PREFIX"
  mkdir -p "$CACHE"
  LOG=$PREFIX.log
  : >"$LOG"
  step install_locked "$@" || exit "$CANNOT_INSTALL"
  LOG=
}

install_locked() {
  exec 9>"$PREFIX.lock"
  flock 9
  [[ -e $PREFIX/.installed ]] && return
  rm -rf "$PREFIX"
  "$@" && touch "$PREFIX/.installed"
}

from_conda() {
  local tool
  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    MAMBA_ROOT_PREFIX=$CACHE/micromamba "$tool" create -y -q -p "$PREFIX" \
      --override-channels -c conda-forge "$@"
    return
  done
  die "it comes from conda-forge: install micromamba, mamba or conda"
}

from_pypi() {
  python3 -m venv "$PREFIX" &&
    "$PREFIX/bin/pip" install -q --disable-pip-version-check --no-cache-dir --no-compile "$@"
}

from_npm() {
  npm install --prefix "$PREFIX" --cache "$CACHE/npm" --no-audit --no-fund \
    --no-update-notifier --ignore-scripts --omit=dev "$@"
}

# from_debs PACKAGE...: unpacks Debian's packages without installing them, so that no system-wide
# web server comes along. With package lists of its own, apt needs no root.
from_debs() {
  local deb apt=(apt-get -qq -o "Dir::State::Lists=$CACHE/apt" -o "Dir::Cache=$CACHE/apt")
  mkdir -p "$PREFIX" "$CACHE/apt/partial" && cd "$PREFIX" || return
  "${apt[@]}" download "$@" || { "${apt[@]}" update && "${apt[@]}" download "$@"; } || return
  for deb in ./*.deb; do dpkg-deb -x "$deb" . && rm "$deb" || return; done
  mend_links
}

# Points each link into PREFIX where its target is there, and at the system's file otherwise.
mend_links() {
  local link target
  find . -type l | while read -r link; do
    target=$(readlink "$link")
    [[ $target == /* ]] || target=$(realpath -ms "$(dirname "${link#.}")/$target")
    [[ -e $PREFIX$target || -L $PREFIX$target ]] && target=$PREFIX$target
    ln -sfn "$target" "$link"
  done
  find . -xtype l -delete
}
