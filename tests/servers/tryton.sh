#!/usr/bin/env bash
# Usage: tryton.sh [FOLDER]
# Installs Tryton and sets up a small company, once. With FOLDER, it then serves a copy of that
# database from there on a free loopback port, and prints its URL and API key on one line.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
sum() { cksum <"$here/$1" | cut -d ' ' -f 1; }
home=${XDG_CACHE_HOME:-$HOME/.cache}/countersign-ci/tryton-$(sum tryton.sh)
filled=$home/filled-$(sum tryton.py).sqlite
mkdir -p "$home"
export TRYTOND_DATABASE__URI=sqlite:// TRYTOND_DATABASE__PATH=$home

(
  flock 9
  if [[ ! -e $home/empty.sqlite ]]; then
    python3 -m venv --clear "$home/venv"
    "$home/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
      {trytond,trytond_purchase,trytond_bank,proteus}'==8.2.*'
    : >"$home/erp.sqlite"
    TRYTONPASSFILE=<(echo only-for-tests) "$home/venv/bin/trytond-admin" --database erp \
      --email admin@example.org --activate-dependencies --update purchase bank
    mv "$home/erp.sqlite" "$home/empty.sqlite"
  fi
  if [[ ! -e $filled ]]; then
    cp "$home/empty.sqlite" "$home/erp.sqlite"
    "$home/venv/bin/python" "$here/tryton.py" fill
    mv "$home/erp.sqlite" "$filled"
  fi
) 9>"$home/lock" >&2

(($#)) || exit 0
cp "$filled" "$1/erp.sqlite"
TRYTOND_DATABASE__PATH=$1 exec "$home/venv/bin/python" "$here/tryton.py" serve
