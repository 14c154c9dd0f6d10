#!/bin/bash
# A library's kernels keep their bits in every version, and a fault in them raises.
# usage: on-gpu.sh LIBRARY
# shellcheck disable=SC2094 # Those words are arguments, not files that are read.
set -eu
inputs=$(dirname "$0")
program=(python3 "$inputs/on_gpu.py" "$1")
export TRITON_CACHE_DIR=$PWD/triton CUPY_CACHE_DIR=$PWD/cupy

"${program[@]}" >plain &
runs=($!)
SDC_SUMMARY=1 sdctool run -- "${program[@]}" >run 2>run.err &
runs+=($!)
SDC_BUDGET=20% "${program[@]}" enable >budget 2>budget.err &
runs+=($!)
SDC_SCHEME=rehearsal SDC_SUMMARY=1 "${program[@]}" enable >rehearsal 2>rehearsal.err &
runs+=($!)
SDC_SCHEME=twin SDCOPT_FLAGS="--sdc-policy=full --sdc-ptxas=$inputs/faulty-ptxas" \
  "${program[@]}" enable >fault 2>fault.err &
runs+=($!)
for id in "${runs[@]}"; do wait "$id"; done

for output in run budget rehearsal; do
  grep -xFf plain $output
  if grep 'unprotected:\|detected' $output.err; then exit 1; fi
done
grep -E '100.0% +(twin|both|rehearsal)' run.err
grep 'raised: .* on GPU 0 (NVIDIA .*, GPU-' fault
grep 'still usable' fault
