#!/usr/bin/env bash
# Drives the map page in headless Chromium. Usage: test-browser.sh BEACOND [PYTEST-ARGUMENT...]
set -euo pipefail

BEACON_BIN=$(dirname "$(realpath "${1:?the path of beacond is needed}")")
export BEACON_BIN
cd "$(dirname "$0")/.."
PYTHONPATH=Tests/Acceptance exec pytest -q -p no:cacheprovider Tests/Browser "${@:2}"
