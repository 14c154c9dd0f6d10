#!/bin/bash
# Makes kit/, a toolkit like that in BIN which has the libnvvm that nvlink loads.
# Some come without it.
# usage: lto-toolkit.sh BIN
set -eu
real=$(readlink -f "$1/..")
mkdir -p kit/bin kit/nvvm/lib64
ln -s "$real"/bin/* kit/bin/
ln -s "$real"/nvvm/{bin,libdevice} kit/nvvm/
ln -s "$LIBNVVM" kit/nvvm/lib64/libnvvm.so
for name in targets include lib64; do
  [ ! -e "$real/$name" ] || ln -s "$real/$name" kit/
done
