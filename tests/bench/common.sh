# shellcheck shell=bash disable=SC2034,SC2154 # The caller sets kit, tmp and concurrency, and reads postgres_pid.
# What run.sh and soak.sh share.

die() { echo "${0##*/}: $*" >&2; exit 2; }
free_port() { node "$kit/harness/free_port.mjs"; }
sql() { "$pg_bin/psql" -X -q -v ON_ERROR_STOP=1 "$@"; }

as_postgres() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
  pg_bin=${PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)}
  [[ -x $pg_bin/initdb ]] || die "install PostgreSQL, or set PG_BIN to its bin directory"
  [[ $(stat -f -c %T "$tmp") != tmpfs ]] || die "fsync is free on tmpfs; set TMPDIR to a real disk"
  local port
  port=$(free_port)
  mkdir "$tmp/pg"
  if ((EUID == 0)); then chmod 711 "$tmp" && chown postgres "$tmp/pg"; fi
  as_postgres "$pg_bin/initdb" -D "$tmp/pg" -U bench -A trust -E UTF8 --no-locale --no-sync >/dev/null
  cat >>"$tmp/pg/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
fsync = on
synchronous_commit = on
max_connections = $((concurrency + 40 * $(nproc) + 100))
shared_buffers = 512MB
max_wal_size = 4GB
jit = off
CONF
  as_postgres "$pg_bin/pg_ctl" -D "$tmp/pg" -l "$tmp/pg/log" -w start >/dev/null
  postgres_pid=$(head -n 1 "$tmp/pg/postmaster.pid")
  postgres_url=postgresql://bench@127.0.0.1:$port
}

stop_postgres() {
  [[ ! -e $tmp/pg/postmaster.pid ]] || as_postgres "$pg_bin/pg_ctl" -D "$tmp/pg" -m immediate -w stop >/dev/null
}

# install_countersign FOLDER PORT STUB_PORT DATABASE_URL: on SQLite if the URL is empty. Leaves the
# driver's two token options in FOLDER/tokens.
install_countersign() {
  mkdir "$1"
  {
    [[ -z $4 ]] || echo "database_url = \"$4\""
    cat <<CONF
listen = "127.0.0.1:$2"
packages = ["$kit/../packages/bench"]

[models.default]
url = "http://127.0.0.1:$3/v1"
model = "stub"
local = true
concurrency = $((concurrency > 64 ? concurrency : 64))

[connectors.webhook.endpoints.sink]
url = "http://127.0.0.1:$3/sink"
idempotent = true
CONF
  } >"$1/countersign.toml"
  "$COUNTERSIGN" user add staff@example.org --group staff --data "$1" >/dev/null
  "$COUNTERSIGN" user add approver@example.org --group approvers --data "$1" >/dev/null
  {
    echo "--staff-token=$("$COUNTERSIGN" token create staff@example.org --data "$1")"
    echo "--approver-token=$("$COUNTERSIGN" token create approver@example.org --scope approve --data "$1")"
  } >"$1/tokens"
}
