#!/usr/bin/env bash
# Installs the system packages that a job lacks. Usage: setup.sh build|test|bench...
set -euo pipefail

packages=()
for job in "$@"; do
  case $job in
    build)
      packages+=(pkg-config libpq-dev libmicrohttpd-dev libsodium-dev zlib1g-dev libjs-leaflet curl)
      packages+=(libarchive-dev libexpat1-dev libjemalloc-dev libmosquitto-dev)
      # To check uploaded plans.
      packages+=(libpng-dev libturbojpeg0-dev)
      packages+=(libcurl4-openssl-dev)
      # Any installed version of the server will do.
      compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || packages+=(postgresql)
      ;;
    test)
      packages+=(git python3-venv chromium gdal-bin nginx-light pgbouncer docker-compose openssl)
      packages+=(prometheus procps proot shellcheck eslint node-typescript libreoffice-calc-nogui)
      packages+=(mosquitto mosquitto-clients)
      ;;
    bench) packages+=(python3 redis-server mosquitto) ;;
    *) echo "setup.sh: unknown job $job" >&2 && exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so install what it calls: ${packages[*]}" >&2
  pkg-config --exists libpq libmicrohttpd libsodium zlib libarchive expat jemalloc libmosquitto
  exit
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing with apt-get: ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  command -v sudo >/dev/null || { echo "There is no sudo: install them as root." >&2 && exit 1; }
  as_root=(sudo "${as_root[@]}")
fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
