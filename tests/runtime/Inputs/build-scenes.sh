#!/bin/bash
# Links scenes.o as a program and as two plugins, each with a CUDA runtime of its
# own. Only the first plugin exports the C API; the second hides all it can.
# usage: build-scenes.sh [NVCC-FLAG...]
set -e
link() { nvcc -nodlink scenes.o -ldl -lpthread "$@"; }
echo '{ global: launchInPlugin; local: *; };' > exports
link "$@" -o scenes
link "$@" -shared -o first.so
link "$@" -shared -Xlinker -s,--gc-sections,--version-script=exports -o second.so
