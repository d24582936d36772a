#!/usr/bin/env bash
# Runs the workload without a pause on one growing database, compares that with an empty one, and
# times what reads all of it. See README.md.
set -euo pipefail

kit=$(cd "$(dirname "$0")" && pwd)
concurrency=64
round=${CASES:-25000}
# shellcheck source-path=SCRIPTDIR
source "$kit/common.sh"
[[ -x ${COUNTERSIGN:-} && ${1:-} =~ ^(sqlite|postgres)$ && ${2:-} =~ ^[0-9]+$ ]] ||
  die "usage: COUNTERSIGN=BINARY soak.sh sqlite|postgres MINUTES"
database=$1
minutes=$2
stub_port=$(free_port)
postgres_pid=''
declare -A ports pids
tmp=$(mktemp -d)
trap 'jobs -pr | xargs -r kill || true; wait; stop_postgres; rm -rf "$tmp"' EXIT

install() {
  local url=''
  if [[ $database == postgres ]]; then
    sql "$postgres_url/postgres" -c "CREATE DATABASE $1"
    url=$postgres_url/$1
  fi
  ports[$1]=$(free_port)
  install_countersign "$tmp/$1" "${ports[$1]}" "$stub_port" "$url"
}

serve() {
  local began=${EPOCHREALTIME/./}
  RUST_LOG=warn "$COUNTERSIGN" serve --data "$tmp/$1" >/dev/null &
  pids[$1]=$!
  until curl -fs --noproxy '*' "http://127.0.0.1:${ports[$1]}/healthz" >/dev/null; do
    kill -0 "${pids[$1]}"
    sleep 0.01
  done
  echo "Start-up, $1: $(((${EPOCHREALTIME/./} - began) / 1000)) ms"
}

stop() { kill "${pids[$1]}" && wait "${pids[$1]}"; }

query() {
  if [[ $database == postgres ]]; then sql -At -F '/' "$postgres_url/$1" -c "$2"; else sqlite3 -readonly -separator '/' "$tmp/$1/countersign.db" "$2"; fi
}

print_heading() {
  printf '%s\t' '' cases/s 'CPU ms' 'to pending p50/p99' 'to sink p50/p99' 'peak MiB'
  echo 'rows in jobs/inbox/ledger_pending'
}

# drive INSTALLATION LABEL: one round, as one row.
drive() {
  local tokens report
  mapfile -t tokens <"$tmp/$1/tokens"
  report=$(node "$kit/harness/driver.mjs" --base-url "http://127.0.0.1:${ports[$1]}" --stub-port "$stub_port" "${tokens[@]}" \
    --cases "$((round - 5))" --warmup 0 --latency-cases 1 --pids "${pids[$1]}" --postgres-pids "$postgres_pid")
  node -e 'const { load } = JSON.parse(process.argv[1]), both = ({ p50, p99 }) => p50 + "/" + p99;
    process.stdout.write([process.argv[2], load.cases_per_s, load.cpu_ms_per_case.total, both(load.submit_to_pending_ms),
      both(load.approve_to_sink_ms), load.system_peak_rss_mib, ""].join("\t"))' "$report" "$2"
  query "$1" 'SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM inbox), (SELECT count(*) FROM ledger_pending)'
}

idle() {
  node --input-type=module -e 'const { startMeter } = await import(process.argv[1]);
    const stop = startMeter([Number(process.argv[2])], process.argv[3].split(",").filter(Boolean).map(Number));
    setTimeout(() => console.log("Idle, %s: %s ms of CPU a second", process.argv[4], stop(20).cpu_ms_per_case.total), 20_000);' \
    "$kit/harness/usage.mjs" "${pids[$1]}" "$postgres_pid" "$1"
}

timed() { env time -f "$1: %e s, %M KiB at most" "$COUNTERSIGN" "${@:2}" --data "$tmp/grown" | sed -n 1p; }

[[ $database == sqlite ]] || start_postgres
install grown
sed -i "s|^packages = \[|&\"$kit/characters\", |" "$tmp/grown/countersign.toml"
"$COUNTERSIGN" user add absent@example.org --group absent-approvers --data "$tmp/grown" >/dev/null
serve grown
node "$kit/harness/park.mjs" "http://127.0.0.1:${ports[grown]}" "$(sed -n 's/^--staff-token=//p' "$tmp/grown/tokens")" "${WAITING:-100000}"

print_heading
SECONDS=0
for ((closed = 0; SECONDS < minutes * 60 || closed < ${CLOSED:-1000000}; closed += round)); do
  drive grown "$closed at $SECONDS s"
done
echo "Cases waiting/closed: $(query grown "SELECT (SELECT count(*) FROM cases WHERE status <> 'done'), (SELECT count(*) FROM cases WHERE status = 'done')")"
echo "Stored: $(du -sm --exclude pg_wal "$tmp" | cut -f 1) MiB"
idle grown
stop grown

# By turns, so that a change in the machine's speed falls on both.
print_heading
for turn in 1 2 3; do
  install "empty$turn"
  for installation in "empty$turn" grown; do
    serve "$installation"
    [[ $installation != empty1 ]] || idle empty1
    drive "$installation" "$installation"
    stop "$installation"
  done
done

echo '{"spot_check_percent": 10}' >"$tmp/oversight.json"
timed Rehearsal rehearse bench --oversight "$tmp/oversight.json"
timed Verification ledger verify
