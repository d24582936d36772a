#!/usr/bin/env bash
# Runs the named systems against a throw-away PostgreSQL and prints a table. See README.md.
set -euo pipefail

usage="usage: run.sh [--faults] [countersign|countersign-sqlite|null|floor|langgraph|langgraph-bare|dbos|dbos-ts|temporal|temporal-local]..."
kit=$(cd "$(dirname "$0")" && pwd)
cache=${BENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/peer-bench}
out=${OUT:-$cache/results/$(date +%Y%m%d-%H%M%S)}
cases=${CASES:-1000}
concurrency=${CONCURRENCY:-64}
temporal_version=1.7.0
# shellcheck source-path=SCRIPTDIR
source "$kit/common.sh"

# await WHAT COMMAND...: waits up to a minute for the command to succeed.
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { tail -n 20 "$out"/*.log >&2; die "$1 did not start"; }
    sleep 0.2
  done
}

install_python() {
  cmp -s "$kit/requirements.txt" "$cache/venv/requirements.txt" && return
  "${PYTHON:-python3}" -m venv --clear "$cache/venv"
  "$cache/venv/bin/pip" install --quiet --requirement "$kit/requirements.txt" >&2
  cp "$kit/requirements.txt" "$cache/venv/"
}

install_node() {
  cmp -s "$kit/package-lock.json" "$cache/node/installed.json" && return
  rm -rf "$cache/node"
  mkdir "$cache/node"
  cp "$kit/package.json" "$kit/package-lock.json" "$cache/node/"
  (cd "$cache/node" && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error >&2)
  cp "$kit/package-lock.json" "$cache/node/installed.json"
}

install_temporal() {
  temporal=${TEMPORAL:-$cache/temporal-$temporal_version/bin/temporal}
  [[ -x $temporal ]] && return
  command -v micromamba >/dev/null || die "install micromamba, or set TEMPORAL to the CLI's path"
  micromamba create -y -q -p "$cache/temporal-$temporal_version" -c conda-forge "temporalio-cli=$temporal_version" >&2
}

fresh_database() {
  sql "$postgres_url/postgres" -c 'SET client_min_messages = warning' \
    -c 'DROP DATABASE IF EXISTS bench WITH (FORCE)' -c 'CREATE DATABASE bench' -c CHECKPOINT
  sql "$postgres_url/bench" -f "$1"
}

# launch NAME [VARIABLE=VALUE]... COMMAND...: runs the command with its pid in $tmp/NAME.pid, again
# after each kill -9. The environment starts empty, so no tracing or cloud setting can reach it.
launch() {
  (
    cd "$kit"
    while [[ ! -e $tmp/stopping ]]; do
      env -i PATH="$PATH" HOME="$tmp" "${@:2}" &
      echo $! >"$tmp/$1.pid"
      status=0
      wait $! || status=$?
      rm -f "$tmp/$1.pid"
      ((status == 137)) || break
    done
  ) >"$log.$1.log" 2>&1 &
  await "$1" test -s "$tmp/$1.pid"
}

stop_launched() {
  touch "$tmp/stopping"
  while [[ -n $(jobs -pr) ]]; do
    cat "$tmp"/*.pid 2>/dev/null | xargs -r kill -9 2>/dev/null || true
    sleep 0.1
  done
  rm "$tmp/stopping"
}

start_temporal() {
  temporal_address=127.0.0.1:$(free_port)
  rm -f "$tmp"/temporal.db*
  launch server TEMPORAL_VERSION_CHECK_DISABLED=1 GOGC=400 "$temporal" server start-dev \
    --headless --ip 127.0.0.1 --port "${temporal_address#*:}" --log-level error \
    --db-filename "$tmp/temporal.db" --sqlite-pragma journal_mode=WAL --sqlite-pragma synchronous=FULL \
    --dynamic-config-value frontend.enableServerVersionCheck=false \
    --dynamic-config-value system.enableEagerWorkflowStart=true \
    --dynamic-config-value system.enableActivityEagerExecution=true \
    --dynamic-config-value matching.numTaskqueueReadPartitions=1 \
    --dynamic-config-value matching.numTaskqueueWritePartitions=1
  await Temporal env -i HOME="$tmp" "$temporal" operator namespace describe -n default --address "$temporal_address"
}

start_peer() {
  local peer=${1%%-*} variant='' workers=${WORKERS:-2} worker temporal_address=''
  [[ $1 != *-* ]] || variant=${1#*-}
  if [[ $peer == temporal ]]; then
    workers=${WORKERS:-1} # Its server needs the other core.
    start_temporal
  fi
  for ((worker = 0; worker < workers; worker++)); do
    launch "app$worker" PYTHONPYCACHEPREFIX="$cache/pycache" LANGSMITH_TRACING=false \
      BENCH_DATABASE_URL="$postgres_url/bench" BENCH_STUB_URL="http://127.0.0.1:$stub_port" \
      BENCH_PORT="$port" BENCH_WORKER="$worker" BENCH_VARIANT="$variant" \
      BENCH_TEMPORAL_ADDRESS="$temporal_address" "$cache/venv/bin/python" -m "peers.${peer}_app"
  done
  for ((worker = 0; worker < workers; worker++)); do
    await "$1" grep -q listening "$log.app$worker.log"
  done
}

start_dbos_ts() {
  launch app0 NODE_PATH="$cache/node/node_modules" BENCH_DATABASE_URL="$postgres_url/bench" \
    BENCH_STUB_URL="http://127.0.0.1:$stub_port" BENCH_PORT="$port" BENCH_WORKERS="${WORKERS:-1}" \
    node peers/dbos_app.mjs
  await dbos-ts grep -q listening "$log.app0.log"
}

# Adds the two tokens to the caller's options.
start_countersign() {
  local data=$tmp/data database=$postgres_url/bench tokens
  [[ $1 != *-sqlite ]] || database=''
  rm -rf "$data"
  install_countersign "$data" "$port" "$stub_port" "$database"
  mapfile -t tokens <"$data/tokens"
  options+=("${tokens[@]}")
  launch app0 "$COUNTERSIGN" serve --data "$data"
  await countersign curl -fsS --noproxy '*' "http://127.0.0.1:$port/healthz"
}

# measure SYSTEM MODE: prints the report.
measure() {
  local log=$out/$1.$2 port stub_port options concurrency=$concurrency
  [[ $1 != temporal* ]] || concurrency=${CONCURRENCY:-16} # More only makes its dev server time out.
  if [[ $1 == floor ]]; then
    fresh_database "$kit/floor/schema.sql"
    node "$kit/harness/floor.mjs" "$pg_bin/pgbench" "$postgres_url/bench" "$postgres_pid" \
      $((cases * 20)) "$concurrency" || failed=1
    return
  fi
  if [[ $1 == countersign* ]]; then fresh_database /dev/null; else fresh_database "$kit/peers/schema.sql"; fi
  port=$(free_port)
  stub_port=$(free_port)
  case $2 in
    speed) options=(--cases "$cases" --concurrency "$concurrency" --warmup "${WARMUP:-100}" --latency-cases "${LATENCY_CASES:-100}") ;;
    race) options=(--cases 100 --concurrency 4 --sink-delay-ms 50) ;;
    crash) options=(--cases 300 --concurrency 16 --sink-delay-ms 50 --kill-command "cat '$tmp'/app*.pid | xargs kill -9") ;;
  esac
  if [[ $1 == null ]]; then
    launch app0 node harness/null_system.mjs "$port" "http://127.0.0.1:$stub_port"
    options+=(--cases $((cases * 20)) --warmup 5000)
  elif [[ $1 == countersign* ]]; then
    start_countersign "$1"
    [[ $2 != speed ]] || options+=(--cases $((cases * 5)))
  elif [[ $1 == dbos-ts ]]; then
    start_dbos_ts
  else
    start_peer "$1"
  fi
  # In the background, so that a signal to this script is handled at once.
  node "$kit/harness/driver.mjs" --mode "$2" --base-url "http://127.0.0.1:$port" --stub-port "$stub_port" \
    --pids "$(cat "$tmp"/*.pid | paste -sd,)" --postgres-pids "$postgres_pid" \
    --model-delay-ms "${MODEL_DELAY_MS:-0}" "${options[@]}" &
  driver_pid=$!
  wait "$driver_pid" || failed=1
  driver_pid=''
  stop_launched
}

# shellcheck disable=SC2317,SC2329 # Called by the trap.
clean_up() {
  [[ -z ${driver_pid:-} ]] || kill "$driver_pid" 2>/dev/null || true
  stop_launched
  stop_postgres
  rm -rf "$tmp"
}

modes=(speed)
systems=(null floor langgraph dbos dbos-ts temporal temporal-local)
if [[ ${1:-} == --faults ]]; then
  shift
  modes=(race crash)
  systems=(langgraph dbos dbos-ts temporal)
fi
(($# == 0)) || systems=("$@")

mkdir -p "$cache" "$out"
cache=$(realpath "$cache")
out=$(realpath "$out")
for system in "${systems[@]}"; do
  case $system in
    null | floor) [[ ${modes[0]} == speed ]] || die "$system has no fault runs" ;;
    langgraph | langgraph-bare | dbos) install_python ;;
    dbos-ts) install_node ;;
    countersign | countersign-sqlite)
      [[ -x ${COUNTERSIGN:-} ]] || die "set COUNTERSIGN to a release build of the binary"
      COUNTERSIGN=$(realpath "$COUNTERSIGN")
      ;;
    temporal | temporal-local) install_python; install_temporal ;;
    *) die "$usage" ;;
  esac
done

tmp=$(mktemp -d)
trap clean_up EXIT
trap 'exit 130' INT TERM
start_postgres

failed=0
reports=()
for system in "${systems[@]}"; do
  for mode in "${modes[@]}"; do
    echo "running $system ($mode)" >&2
    reports+=("$out/$system.$mode.json")
    measure "$system" "$mode" >"${reports[-1]}"
  done
done
node "$kit/harness/table.mjs" "${reports[@]}" | tee "$out/table.md"
echo "reports and logs: $out" >&2
exit "$failed"
