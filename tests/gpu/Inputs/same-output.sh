#!/bin/bash
# Builds a program with nvcc and under each policy; all must print the same.
# usage: same-output.sh PREFIX NVCC-ARGUMENTS...
set -euo pipefail
prefix=$1
shift
variants=(policy=none policy=severe policy=sdc policy=full races=any)
rm -f "$prefix".*
nvcc -arch=native "$@" -o "$prefix.plain" &
for variant in "${variants[@]}"; do
  sdcopt --sdc-policy=full "--sdc-$variant" -arch=native "$@" -o "$prefix.$variant" &
done
wait
"$prefix.plain" >"$prefix.expected"
[ -s "$prefix.expected" ]
for variant in "${variants[@]}"; do
  echo "$variant"
  timeout 20 "$prefix.$variant" | diff "$prefix.expected" -
done
for variant in policy=full races=any; do
  echo "$variant, rehearsed"
  SDC_SCHEME=rehearsal timeout 20 "$prefix.$variant" | diff "$prefix.expected" -
done
