#!/usr/bin/env bash
# Lints and type-checks the map page's scripts, and checks that the binary carries each file.
set -euo pipefail
cd "$(dirname "$0")/../Sources/CEmbeddedFiles/map"

# Debian's modules, in case `node` is another build that does not look there.
export NODE_PATH=/usr/share/nodejs
eslint --max-warnings 0 --format unix ./*.js
tsc --project .

for file in *.js *.css *.html *.svg; do
  grep -qF "EMBEDDED_FILE(\"$file\"" ../map.c || { echo "map.c does not list $file" >&2 && exit 1; }
done
