#!/bin/sh
# Usage: embed.sh OUTPUT.swift FILE...
set -eu
exec >"$1"
shift
printf 'import Foundation\n\nlet embeddedFiles: [String: Data] = [\n'
for file; do
  encoded=$(base64 --wrap=0 "$file")
  printf '  #"%s"#: Data(base64Encoded: "%s")!,\n' "${file##*/}" "$encoded"
done
echo ']'
