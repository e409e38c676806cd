#!/usr/bin/env bash
# Copies built programs, their completions and the systemd units. Usage: install.sh BIN PREFIX
set -euo pipefail
bin=$1
prefix=$2
checkout=$(dirname "$0")/..

umask 022
mkdir -p "$prefix"/{bin,lib/systemd/system,share/{bash-completion/completions,zsh/site-functions}}
for program in beacond beacon; do
  install --strip "$bin/$program" "$prefix/bin/"
  "$bin/$program" completions bash >"$prefix/share/bash-completion/completions/$program"
  "$bin/$program" completions zsh >"$prefix/share/zsh/site-functions/_$program"
done
install -m 644 "$checkout"/scripts/*.service "$prefix/lib/systemd/system/"
install -m 644 -D -t "$prefix/share/doc/beacon-registry" "$checkout"/docs/*.md
