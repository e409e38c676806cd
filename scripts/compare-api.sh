#!/usr/bin/env bash
# Fails if the checkout breaks the public Swift API or /openapi.json of a commit.
# Usage: compare-api.sh COMMIT
set -euo pipefail
cd "$(dirname "$0")/.."

base=$(git rev-parse --verify --quiet "${1:-}^{commit}") ||
  { echo "Name a commit to compare with: make compare-api BASE=COMMIT" >&2 && exit 2; }
read -ra flags <<<"${SWIFT_FLAGS-}"
kept=$PWD/.build/compare-api
mkdir -p "$kept"

# Saves the public names and the /openapi.json of the package in a folder, as NAME.txt and NAME.json.
describe() (
  swift build "${flags[@]}" --package-path "$1" --product beacond >&2
  swift build "${flags[@]}" --package-path "$1" --target BeaconClient >&2
  python3 scripts/public_names.py "$1" >"$kept/$2.txt"
  home=$(mktemp -d)
  chmod 755 "$home"
  env -i PATH="$PATH" HOME="$home" "$1/.build/debug/beacond" serve --port 0 2>"$home/log" &
  server=$!
  trap 'kill $server 2>/dev/null && wait $server; rm -rf "$home"' EXIT
  until url=$(grep -soP 'listening on \K\S+' "$home/log"); do
    kill -0 $server 2>/dev/null || { cat "$home/log" >&2 && exit 1; }
    sleep 0.1
  done
  curl --silent --show-error --fail --noproxy '*' --output "$kept/$2.json" "$url/openapi.json"
)

if [[ ! -f $kept/$base.json || ! -f $kept/$base.txt ]]; then
  mkdir -p "$kept/$base"
  git archive "$base" | tar -x -C "$kept/$base"
  describe "$kept/$base" "$base"
  rm -rf "${kept:?}/$base"
fi
describe "$PWD" new

status=0
python3 scripts/compare_openapi.py "$kept/$base.json" "$kept/new.json" || status=1
report=$(swift package "${flags[@]}" diagnose-api-breaking-changes "$base") ||
  grep -q 'API breakage' <<<"$report" || status=1
# That tool also counts package declarations. A new member matters if its owner was public.
awk 'NR == FNR { public[$0]; next }
  sub(/.*API breakage: /, "") {
    name = $2
    sub(/\.(Get|Set|Modify)\(\)$/, "", name)
    if (/ added /) sub(/\.[^.]*$/, "", name)
    if (name in public) { print; broken = 1 }
  }
  END { exit broken }' "$kept/$base.txt" - <<<"$report" || status=1
# Yet it does not notice a declaration that goes from public to package.
gone=$(LC_ALL=C comm -23 "$kept/$base.txt" "$kept/new.txt")
[[ -z $gone ]] || { printf 'No longer public:\n%s\n' "$gone" && status=1; }
exit $status
