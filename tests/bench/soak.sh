#!/usr/bin/env bash
# Runs the workload without a pause on one growing database, and then times what reads all of it.
set -euo pipefail

[[ -x ${COUNTERSIGN:-} && ${1:-} =~ ^[0-9]+$ ]] || { echo "usage: COUNTERSIGN=BINARY [DATABASE_URL=URL] soak.sh MINUTES" >&2; exit 2; }
kit=$(cd "$(dirname "$0")" && pwd)
data=$(mktemp -d)
port=$(node "$kit/harness/free_port.mjs")
stub_port=$(node "$kit/harness/free_port.mjs")
round=${CASES:-25000}
server=''
trap '[[ -z $server ]] || kill "$server"; wait; rm -rf "$data"' EXIT

countersign() { "$COUNTERSIGN" "$@" --data "$data"; }
timed() { env time -f "$1: %e s, %M KiB at most" "$COUNTERSIGN" "${@:2}" --data "$data" | sed -n 1p; }

cat >"$data/countersign.toml" <<CONF
listen = "127.0.0.1:$port"
packages = ["$kit/../packages/bench"]
models.default = { url = "http://127.0.0.1:$stub_port/v1", model = "stub", local = true }
connectors.webhook.endpoints.sink = { url = "http://127.0.0.1:$stub_port/sink", idempotent = true }
CONF
[[ -z ${DATABASE_URL:-} ]] || export COUNTERSIGN_DATABASE_URL=$DATABASE_URL
countersign user add staff@example.org --group staff >/dev/null
countersign user add approver@example.org --group approvers >/dev/null
tokens=("--staff-token=$(countersign token create staff@example.org)"
  "--approver-token=$(countersign token create approver@example.org --scope approve)")
"$COUNTERSIGN" serve --data "$data" >/dev/null &
server=$!
curl -fsS --noproxy '*' --retry 20 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/healthz" >/dev/null 2>&1

printf '%s\t' second stored cases/s 'to pending p50/p99 ms' 'to sink p50/p99 ms'
echo 'peak MiB'
SECONDS=0
for ((stored = round; SECONDS < $1 * 60; stored += round)); do
  report=$(node "$kit/harness/driver.mjs" --base-url "http://127.0.0.1:$port" --stub-port "$stub_port" "${tokens[@]}" \
    --cases "$((round - 1))" --warmup 0 --latency-cases 1 --pids "$server")
  printf '%s\t' "$SECONDS" "$stored"
  node -p 'const { load } = JSON.parse(process.argv[1]), both = ({ p50, p99 }) => p50 + "/" + p99;
    [load.cases_per_s, both(load.submit_to_pending_ms), both(load.approve_to_sink_ms), load.system_peak_rss_mib].join("\t")' "$report"
done

echo '{"spot_check_percent": 10}' >"$data/oversight.json"
timed Rehearsal rehearse bench --oversight "$data/oversight.json"
timed Verification ledger verify
