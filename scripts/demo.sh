#!/usr/bin/env bash
# Starts a registry on a private database, gives it a simulated museum, and queries it.
set -euo pipefail

bin=${BEACON_BIN:-.build/release}
data=.build/demo
port=${BEACON_PORT:-5984}
# The demo must not touch a real database or server, nor send a real key.
unset DATABASE_URL BEACON_ADMIN_KEY BEACON_KEY BEACON_PROFILE BEACON_PRIVATE
unset BEACON_HOST BEACON_TLS_CERT BEACON_TLS_KEY

mkdir -p "$data"
log=$data/server.log
: >"$log"
"$bin/beacond" serve --port "$port" --data-dir "$data" 2>>"$log" &
server=$!
trap 'kill ${trolley:+"$trolley"} "$server" 2>/dev/null; wait "$server"' EXIT
trap 'exit 0' INT

until url=$(grep -om1 'http://127.0.0.1:[0-9]*' "$log"); do
  if ! kill -0 "$server" 2>/dev/null; then
    cat "$log" >&2
    echo "For another port, run: BEACON_PORT=5985 make demo" >&2
    exit 1
  fi
  sleep 0.1
done

beacon() { "$bin/beacon" --url "$url" "$@"; }
# One time for all parts, so that the survey's two files agree.
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
simulate() { "$bin/beacon" simulate --until "$now" "$@"; }

if [[ $(beacon query --seen-after 1970-01-01 --count) == 0 ]]; then
  printf '\nSending a simulated museum, its visits and a survey (no real beacons or people) to %s\n' "$url"
  beacon venues save museum --name "Science museum (simulated)" --lat 48.1313 --lon 11.549
  for floor in 0 1; do
    simulate plan --floor $floor | beacon plan museum $floor - \
      --anchor 20,620=48.1313,11.549 --anchor 980,620=48.1313,11.550294
    simulate zones --floor $floor | beacon zones museum $floor - --pixels
  done
  simulate fleet | beacon import --as beacons --venue museum -
  simulate walk | beacon import --as sightings -
  beacon survey museum <(simulate scans) <(simulate waypoints) --pixels
  simulate gateways | beacon gateways import -
  beacon register 513da7ed-0000-4000-8000-000000000001:9:1 --name Trolley --mobile true >/dev/null
else
  printf '\nThe simulated museum is still there from the last run. To start anew, remove %s.\n' "$data"
fi

# An earlier version's demo may have left a museum with no tag.
tags=$(beacon query --mobile true --count)
((tags == 0)) || simulate tag | beacon import --as sightings -

query="$url/places/_design/main/_spatial/points?bbox=0,-10,50,50"
printf "\n\$ curl '%s&limit=2'\n" "$query"
curl --silent --show-error --fail --noproxy '*' "$query&limit=2"
printf '\n$ beacon query --bbox 0,-10,50,50 --limit 8\n'
beacon query --bbox 0,-10,50,50 --limit 8
printf '\n$ beacon health\n'
beacon health
# An earlier version's demo may have left a museum with no venue.
if beacon venues show museum >/dev/null 2>&1; then
  printf '\n$ beacon survey museum\n'
  beacon survey museum
  printf '\n$ beacon simulate visit | beacon locate --log -\n'
  simulate visit | beacon locate --log -
fi
if ((tags > 0)); then
  printf '\n$ beacon track Trolley --from 2m\n'
  beacon track Trolley --from 2m
fi

printf '\nThe map is at %s/map\n' "$url"
if [[ ! -t 1 ]]; then
  echo "This is not a terminal, so the server stops now."
  exit 0
fi
if ((tags > 0)); then
  simulate tag --live | "$bin/beacon" --url "$url" import --as sightings - >>"$log" 2>&1 &
  trolley=$!
  echo "A trolley goes round floor 0 there, heard by simulated gateways."
fi
beacon=$bin/beacon
[[ $port == 5984 ]] || beacon+=" --url $url"
cat <<END
To edit there, use the admin key in $data/admin.key. In another terminal, try:

  $beacon show Robots
  $beacon near --lat 48.1316 --lon 11.5497 --radius 50
  $beacon zones museum 1
  $beacon --help

The log is $log. Ctrl-C stops the server.
END
wait "$server"
