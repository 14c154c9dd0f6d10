#!/bin/bash
# Empties FOLDER, and builds the mock there as libcuda.so.1.
# usage: build-mock.sh FOLDER
set -e
inputs=$(dirname "$0")
rm -rf "$1" && mkdir -p "$1"
nvcc -std=c++17 -shared -Xcompiler -fPIC -cudart none -cudadevrt none -nodlink \
  -I "$inputs/../../.." "$inputs/MockCuda.cpp" \
  -Xlinker -soname=libcuda.so.1 -o "$1/libcuda.so.1"
