#!/bin/bash
# Empties FOLDER, and builds the mock there as libcuda.so.1.
# usage: build-mock.sh FOLDER
set -e
inputs=$(dirname "$0")
rm -rf "$1" && mkdir -p "$1"
# The tests of one run share the build.
built=$(dirname "$1")/mock-$(cat "$inputs"/Mock* "$inputs"/../../../runtime/{Mailbox,Score}.h | cksum | tr ' ' -)
if [ ! -f "$built" ]; then
  nvcc -std=c++17 -shared -Xcompiler -fPIC -cudart none -cudadevrt none -nodlink \
    -I "$inputs/../../.." "$inputs"/Mock*.cpp \
    -Xlinker -soname=libcuda.so.1,-Bsymbolic -o "$built.$$"
  mv "$built.$$" "$built"
fi
cp "$built" "$1/libcuda.so.1"
