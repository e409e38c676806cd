#!/usr/bin/env bash
# Builds Tests/Consumer outside the checkout, against a git copy of it, and runs it on a real server.
set -euo pipefail
cd "$(dirname "$0")/.."

bin=${BEACON_BIN:-.build/debug}
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || { kill "$server" && wait "$server"; } || true; rm -rf "$work"' EXIT
# The private database may run as another user, who must be able to reach it.
chmod 755 "$work"

fail() { echo "check-consumer: $*" >&2 && exit 1; }
expect() { [[ $1 == "$2" ]] || fail "expected '$2', but got '$1'"; }

repository=$work/BeaconRegistry
mkdir "$repository"
cp -R Package.swift Plugins Sources Tests sql "$repository"
[[ ! -d Benchmarks ]] || cp -R Benchmarks "$repository"
# This machine has the server's C libraries and an app's may not, so any use of them must fail.
for header in "$repository"/Sources/C*/shim.h; do
  echo '#error an app must not need this library' >"$header"
done
echo 'exit 1' >"$repository/Plugins/EmbedFiles/embed.sh"
git -C "$repository" init --quiet
git -C "$repository" add --all
git -C "$repository" -c user.name=check -c user.email=check@example.com -c commit.gpgSign=false \
  commit --quiet --no-verify --message Snapshot
git -C "$repository" -c tag.gpgSign=false tag 0.1.0

cp -R Tests/Consumer "$work/app"
for program in GeoCouchExample GuideSamples IndoorWalk; do
  BEACON_GIT_URL=file://$repository swift build --quiet --package-path "$work/app" \
    --disable-dependency-cache --product "$program"
  libraries=$(ldd "$work/app/.build/debug/$program")
  ! grep -E 'libpq|libmicrohttpd|libsodium|libarchive|libexpat' <<<"$libraries" || fail "$program links that"
done

key='a key for the consumer check'
serve() {
  : >"$work/log"
  env -i PATH="$PATH" HOME="$work" LD_LIBRARY_PATH="${LD_LIBRARY_PATH-}" BEACON_ADMIN_KEY="$key" \
    "$bin/beacond" serve --port 0 --data-dir "$work/data" 2>>"$work/log" &
  server=$!
  until url=$(grep -om1 'http://127.0.0.1:[0-9]*' "$work/log"); do
    kill -0 "$server" 2>/dev/null || fail "the server did not start: $(<"$work/log")"
    sleep 0.1
  done
}
serve

expect "$("$work/app/.build/debug/GuideSamples" "$url" "$key" "$work/files")" \
  $'estimote 0.0\n0 no zone\nno floor no zone\n1 [2] ["Front door, was estimote"]'
expect "$("$work/app/.build/debug/GeoCouchExample" "$url")" \
  'b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2 Front door, was estimote [21.01, 45.25]'

put() { curl -sSf --noproxy '*' -o /dev/null -X PUT -H "Authorization: Bearer $key" "$url/v1/$1" -d "$2"; }
walk() { "$work/app/.build/debug/IndoorWalk" "$url" "$key" wing "$work/walk" "$@"; }
fleet=00112233-4455-6677-8899-aabbccddeeff
put venues/wing '{"origin":{"latitude":47,"longitude":8}}'
for floor in 1 2; do
  put "beacons/$fleet:1:$floor" '{"venue":"wing","floor":"'$floor'","x":5,"y":5}'
  echo "$((1700000000 + 60 * floor)),$fleet:1:$floor,-60,47.0001,8.0001,15"
done >"$work/walk.csv"
expect "$(walk)" 'Online: sent 0 sightings, and holding 2 beacons.'
kill "$server" && wait "$server"
expect "$(walk "$work/walk.csv")" \
  $'Offline: holding 2 beacons.\nFloor 1, no zone\nFloor 2, no zone\n2 sightings wait for a network.'
serve
expect "$(walk)" 'Online: sent 2 sightings, and holding 2 beacons.'
echo "An outside package builds without the server's libraries, and works."
