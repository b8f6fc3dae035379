#!/usr/bin/env bash
# Runs a command with a throw-away PostgreSQL at DMMD_TEST_DATABASE_URL, and nginx, curl and jq on PATH. Debian's are installed if need be.
set -euo pipefail

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
# PostgreSQL refuses to run as root.
as_owner() { if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi; }

export PATH="$PATH:/usr/sbin"
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || ! hash nginx curl jq 2>/dev/null; then
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql nginx-light curl jq >/dev/null
fi

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
cluster=$(mktemp -d /tmp/dmmd-postgres.XXXXXX)
[ "$(id -u)" != 0 ] || chown postgres "$cluster"
trap '(cd / && as_owner "$bin/pg_ctl" -s -D "$cluster" -m immediate stop); rm -rf "$cluster"' EXIT
(
  cd /
  as_owner "$bin/initdb" -D "$cluster" -U dmmd -A trust -E UTF8 --no-locale --no-sync >/dev/null
  as_owner "$bin/pg_ctl" -s -w -D "$cluster" -l "$cluster/log" -o "-k $cluster -c listen_addresses= -c fsync=off" start
)

DMMD_TEST_DATABASE_URL="postgresql://dmmd@/postgres?host=$cluster" "$@"
