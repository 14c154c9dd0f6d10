#!/bin/bash
# usage: producer.sh LIBRARY
set -eux -o pipefail
program=(python3 "$(dirname "$0")/producers.py" "$1")
export TRITON_CACHE_DIR=$PWD/triton CUPY_CACHE_DIR=$PWD/cupy

"${program[@]}" before
sdctool run -- "${program[@]}" run
"${program[@]}" late late
"${program[@]}" after
sdctool audit --versions run/* late/* | grep 'hardened.* plain'
if grep -r sdcopt_ before after; then exit 1; fi
