#!/usr/bin/env bash
# Runs the Swift tests and the fault suite under a sanitizer. Usage: sanitize.sh address|thread
set -euo pipefail
work=$PWD/.build/$1
reports=$work/reports
rm -rf "$reports" && mkdir -p "$reports"

# Reports go to files, so that one from a server that a test started is not missed.
export ASAN_OPTIONS="detect_leaks=0 log_path=$reports/address"
export TSAN_OPTIONS="log_path=$reports/thread"
export BEACON_SANITIZED=1
status=0
# One at a time, since a sanitizer slows servers whose deadlines run on the clock. Those left out
# bound the memory of a process, which a sanitizer inflates.
swift test --no-parallel --skip 'LongReplyTests|TakesLittleMemory' --sanitize="$1" \
  --scratch-path "$work" || status=1
BEACON_BIN=$work/debug pytest -q -p no:cacheprovider \
  Tests/Acceptance/test_{faults,crowds,limits,monitoring}.py || status=1
if grep -rH SUMMARY "$reports"; then status=1; fi
exit $status
