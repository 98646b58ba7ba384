# shellcheck shell=bash
# Shared by the app scripts in this folder. Each one is called as `<app> DIR PORT`:
# it installs the app if missing, sets up fresh state in DIR, serves on
# 127.0.0.1:PORT, prints `ready URL`, and ends with all its children on SIGTERM.
set -euo pipefail

CACHE=${WIELD_APPS_CACHE:-$HOME/.cache/wield-apps}
export APP_USER=alice APP_PASSWORD=alice-password-1 APP_EMAIL=alice@example.org
export LC_ALL=C.UTF-8 TZ=UTC
APP=${0##*/}
GROUPS_STARTED=()
# The exit status by which tests know to skip.
CANNOT_INSTALL=69

die() {
  echo "$APP: $*" >&2
  exit 1
}

# init DIR PORT: sets DIR, PORT, URL and LOG, and changes into an empty DIR.
# Only a folder that is empty, or that one of these scripts made, is used.
init() {
  [[ $# -eq 2 && $2 =~ ^[0-9]+$ ]] || die "usage: $APP DIR PORT"
  DIR=$(realpath -m "$1") PORT=$2 URL=http://127.0.0.1:$2
  CACHE=$(realpath -m "$CACHE") LOG=$DIR/app.log
  if (: <>"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; then die "port $PORT is in use"; fi
  mkdir -p "$DIR" "$CACHE"
  if [[ -e $DIR/.wield-app ]]; then
    find "$DIR" -mindepth 1 -delete
  elif [[ -n $(ls -A "$DIR") ]]; then
    die "$DIR is not empty"
  fi
  cd "$DIR"
  touch .wield-app "$LOG"
  trap finish EXIT
  trap 'exit 0' TERM INT HUP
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
  if ((status != 0)); then
    echo "$APP: failed; the end of $LOG:" >&2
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

# cached NAME INSTALLER ARG...: sets PREFIX to NAME's place in the cache, and
# runs the installer unless it has already finished there.
cached() {
  PREFIX=$CACHE/$1
  shift
  [[ -e $PREFIX/.installed ]] || step install_locked "$@" || exit "$CANNOT_INSTALL"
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

# The sample content: 45 titles, one a line. Five contain "tomato".
titles() {
  cat <<'TITLES'
Water the tomato seedlings
Fix the leaking hose
Gewächshaus lüften
Order compost for spring
Slugs in the lettuce 🐌
Prune the apple tree
Tomato blight on the lower leaves
Möhren aussäen
Paint the garden shed
Sharpen the shears
Sunflowers need stakes 🌻
Replace the rain barrel tap
Äpfel für den Winter lagern
Mulch the strawberry bed
Build a tomato trellis 🍅
Label the seed trays
Net the cherry tree
Gießkanne ist undicht
Turn the compost heap
Plant garlic before the frost
Salt & pepper corner: "herbs" <draft>
Repair the north fence
Bees are swarming 🐝
Save tomato seeds for next year
Divide the rhubarb
Kürbis ernten 🎃
Test the soil pH
Clean the bird bath
Sow basil on the windowsill
Weed the gravel path
Café table needs oiling
Aphids on the roses
Cover the pond for autumn
Grünkohl nach dem Frost ernten
Move the lemon tree indoors 🍋
Install drip irrigation
Cherry tomato harvest log
Edge the lawn
Dry the lavender
Oil the gate hinges
桜の苗を植える
Stack the firewood
Lift the dahlia tubers
Zwiebeln für März bestellen
Plan next year's beds
TITLES
}

# The same as JSON lines: {n, title, body, closed, label}. Every fifth is closed,
# and the labels go round: bug, idea, chore.
samples() {
  titles | jq -Rnc '[inputs] | to_entries[] | (.key + 1) as $n | {n: $n, title: .value,
    body: "Garden note number \($n).", closed: ($n % 5 == 0), label: ["bug", "idea", "chore"][.key % 3]}'
}
