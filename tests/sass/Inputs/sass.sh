#!/bin/bash
# sass.sh PTX PREFIX ARCH [HARDEN-FLAG...]
# Prints the machine code of the hardened kernels, without the handler's.
set -euo pipefail
ptx=$1 prefix=$2 arch=$3
shift 3
sdctool harden "$ptx" --arch="$arch" "$@" -o "$prefix.ptx"
ptxas -arch="$arch" "$prefix.ptx" -o "$prefix.cubin"
nvdisasm -c "$prefix.cubin" | sed 's/\.reuse//g' |
  awk '/^[.$](text|.*[$]).*:$/ { shown = 1 } /__sdcopt_fail:$/ { shown = 0 } shown'
