#!/usr/bin/env bash
# Runs the black-box suite in a Compose project of its own, removes it, and returns the suite's status.
set -euo pipefail
cd "$(dirname "$0")/.."

secret() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }
POSTGRES_PASSWORD=$(secret)
BEACON_ADMIN_KEY=$(secret)
# These override .env. The port is any free one, so that a real deployment can keep its own.
export POSTGRES_PASSWORD BEACON_ADMIN_KEY BEACON_PUBLISH=127.0.0.1: BEACON_RATE_LIMIT=

compose=(docker compose)
docker compose version >/dev/null 2>&1 || compose=(docker-compose)
compose+=(--project-name beacon-integration --profile test)

trap '"${compose[@]}" down --volumes || true' EXIT
"${compose[@]}" build
"${compose[@]}" run --rm integration
