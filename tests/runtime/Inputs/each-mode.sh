#!/bin/bash
# Runs a build of launches.cu in each of its modes, plainly and as a self-test,
# and checks what it prints and how it ends. Every mode runs even if one fails.
# usage: each-mode.sh PROGRAM
#
# CLEAN-NOT:   {{.}}
# CLEAN:       result 190, error 0
# CLEAN-NEXT:  status 0
#
# CAUGHT-NOT:  {{.}}
# CAUGHT:      sdcopt: silent data corruption detected (self-test, {{.*}})
# CAUGHT-NEXT: kernel: scale(int*, int)
# CAUGHT-NEXT: source: {{.*}}launches.cu
# CAUGHT-NEXT: block: ({{[01]}},0,0)
# CAUGHT-NEXT: thread: ({{[0-9]+}},0,0)
# CAUGHT-NEXT: SM: {{[0-9]+}}
# CAUGHT-NEXT: GPU: 0, {{.+}}, GPU-{{[-0-9a-f]+}}, PCI {{[:.0-9A-Fa-f]+$}}
# CAUGHT-NEXT: host: {{.+}}, pid {{[0-9]+}}
# CAUGHT-NEXT: time: {{[-0-9]+T[:.0-9]+}}Z
# CAUGHT-NEXT: count: {{[1-9][0-9]*}} failed
# CAUGHT-NEXT: action: ending with status 86
# CAUGHT:      {{^}}status 86

check() {
  { SDC_SELFTEST=$2 "$program" "$mode" 2>&1; echo "status $?"; } |
    FileCheck "$0" --check-prefix="$1" || failed+=" $mode($1)"
}

program=$1
modes=$("$program") && [ -n "$modes" ] || exit 1
failed=
for mode in $modes; do
  check CLEAN 0
  check CAUGHT 1
done
[ -z "$failed" ] || { echo "failed:$failed" >&2; exit 1; }
