#!/usr/bin/env bash
# Runs libFuzzer on each parser, or on those named. Usage: [FUZZ_SECONDS=60] fuzz.sh [PARSER...]
set -euo pipefail
inputs=Tests/Fuzzing/Inputs
work=.build/fuzz

swift build -c release --scratch-path $work --target Fuzzing -Xswiftc -sanitize=fuzzer,address
swiftc -sanitize=fuzzer,address -use-ld=lld -lz -larchive -lexpat -o $work/fuzzer $work/release/*.build/*.swift.o

parsers=("$@")
((${#parsers[@]})) || mapfile -t parsers < <(ls $inputs)
# Some parsers write a file for each input, which is quickest in memory.
TMPDIR=$(mktemp -d -p /dev/shm)
trap 'rm -r "$TMPDIR"' EXIT
export TMPDIR ASAN_OPTIONS=detect_leaks=0 SWIFT_BACKTRACE=enable=no
status=0
for parser in "${parsers[@]}"; do
  mkdir -p "$work/corpus/$parser"
  if FUZZ_PARSER=$parser nice $work/fuzzer \
    -max_total_time="${FUZZ_SECONDS:-60}" -max_len=4096 -timeout=20 -malloc_limit_mb=256 \
    -artifact_prefix="$inputs/$parser/" \
    "$work/corpus/$parser" "$inputs/$parser" 2>"$work/$parser.log"; then
    echo "$parser: $(tail -n 1 "$work/$parser.log")"
  else
    echo "$parser: FAILED; the input is now in $inputs/$parser, and the trace in $work/$parser.log"
    status=1
  fi
done
exit $status
