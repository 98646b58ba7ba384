# shellcheck shell=bash
# shellcheck source-path=SCRIPTDIR
# Shared by the app scripts in this folder. Each one is called as `APP DIR PORT`: it installs the
# app if missing, sets up fresh state in DIR, serves on 127.0.0.1:PORT, prints `ready URL`, and
# ends with all its children on SIGTERM. `APP --install` only installs.
set -euo pipefail

APPS=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export APP_USER=alice APP_PASSWORD=alice-password-1 APP_EMAIL=alice@example.org
export LC_ALL=C.UTF-8 TZ=UTC
APP=${0##*/}
GROUPS_STARTED=()
LOG=
source "$APPS/install.sh"
source "$APPS/samples.sh"

say() { echo "$APP: $*" >&2; }

die() {
  say "$*"
  exit 1
}

# init DIR PORT: runs the script's `install_app`, sets DIR, PORT, LOG and URL (which ends in the
# script's BASE_PATH), and changes into an empty DIR. Only a folder that is empty, or that one of
# these scripts made, is used.
init() {
  [[ $* == --install || ($# -eq 2 && $2 =~ ^[0-9]+$) ]] || die "usage: $APP DIR PORT | --install"
  trap finish EXIT
  trap 'exit 0' TERM INT HUP
  system curl jq
  install_app
  [[ $1 != --install ]] || exit 0

  DIR=$(realpath -m "$1") PORT=$2 URL=http://127.0.0.1:$2${BASE_PATH:-}
  if (: <>"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; then die "port $PORT is in use"; fi
  mkdir -p "$DIR"
  if [[ -e $DIR/.wield-app ]]; then
    find "$DIR" -mindepth 1 -delete
  elif [[ -n $(ls -A "$DIR") ]]; then
    die "$DIR is not empty"
  fi
  cd "$DIR"
  LOG=$DIR/app.log
  touch .wield-app "$LOG"
}

finish() {
  local status=$? group
  trap '' TERM INT HUP
  for group in "${GROUPS_STARTED[@]}"; do kill -TERM -- "-$group" 2>/dev/null || true; done
  for group in "${GROUPS_STARTED[@]}"; do
    for _ in {1..50}; do
      kill -0 -- "-$group" 2>/dev/null || break
      sleep 0.1
    done
    kill -KILL -- "-$group" 2>/dev/null || true
  done
  if ((status != 0)) && [[ -s $LOG ]]; then
    say "failed; the end of $LOG:"
    tail -n 30 "$LOG" >&2
  fi
}

# spawn COMMAND...: starts it in a process group of its own, writing to the log.
spawn() {
  set -m
  "$@" </dev/null >>"$LOG" 2>&1 &
  set +m
  GROUPS_STARTED+=("$!")
}

# step COMMAND...: runs it to its end, in a way that SIGTERM can interrupt.
step() {
  spawn "$@"
  wait "$!" || return
  unset 'GROUPS_STARTED[-1]'
}

# serve PATH COMMAND...: starts the server and waits until PATH answers.
serve() {
  local path=$1 deadline=$((SECONDS + 180))
  shift
  spawn "$@"
  SERVER=$!
  until http --max-time 20 -o /dev/null "$URL$path" 2>/dev/null; do
    kill -0 "$SERVER" 2>/dev/null || die "the server ended while starting"
    ((SECONDS < deadline)) || die "no answer from $URL$path"
    sleep 0.2
  done
}

ready() {
  echo "ready $URL"
  wait "$SERVER"
}

http() { curl -fsS --noproxy '*' --max-time 60 "$@"; }

# json METHOD PATH BODY [CURL_OPTION...]
json() { http -X "$1" -H 'Content-Type: application/json' --data-binary "$3" "${@:4}" "$URL$2"; }

# serve_php PATH DOCUMENT_ROOT
serve_php() {
  serve "$1" env PHP_CLI_SERVER_WORKERS=4 php -d opcache.enable_cli=1 \
    -d "session.save_path=$DIR" -S "127.0.0.1:$PORT" -t "$2"
}
