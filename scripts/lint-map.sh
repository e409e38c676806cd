#!/usr/bin/env bash
# Lints and type-checks the map page's scripts.
set -euo pipefail
cd "$(dirname "$0")/../Sources/MapPage"

# Debian's modules, in case `node` is another build that does not look there.
export NODE_PATH=/usr/share/nodejs
eslint --max-warnings 0 --format unix .
tsc --project .
