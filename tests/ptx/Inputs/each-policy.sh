#!/bin/bash
# each-policy.sh PTX PREFIX ARCH [PTXAS-FLAG...]
# Hardens PTX into PREFIX.{none,sdc,full}.{ptx,json}. Each must assemble, and
# each report must account for every instruction.
set -euo pipefail
ptx=$1 prefix=$2 arch=$3
shift 3
for policy in none sdc full; do
  sdctool harden "$ptx" --policy=$policy --arch="$arch" "${@/#/--ptxas-flag=}" \
    -o "$prefix.$policy.ptx" --report="$prefix.$policy.json"
  ptxas -arch="$arch" "$@" "$prefix.$policy.ptx" -o "$prefix.$policy.cubin"
  # Comments pass through, and a test's own CHECK lines would match themselves.
  sed -i '/^\/\//d' "$prefix.$policy.ptx"
done
python3 "$(dirname "$0")/check_reports.py" "$prefix".{none,sdc,full}.json
