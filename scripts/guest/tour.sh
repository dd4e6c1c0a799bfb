# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# What scripts/run shows when it is given no command. Runs in the guest,
# with the name under which the user knows that script.

set -e
cd "$HOME"

heading() {
    printf '\n== %s\n' "$1"
}

show() {
    echo "\$ $*"
    "$@" 2>&1
}

echo 'BEGIN { for (i = 0; i < 100000; i++) sum += i % 7 }' >sum.awk

heading "Count what a program executes"
show perf stat -e instructions,cycles,branches awk -f sum.awk

heading "Find where it executes them"
show perf record -q -e instructions -c 100003 awk -f sum.awk
show perf report --stdio -q --sort dso | grep .

if [ -e /sys/devices/intel_pt ]; then
    tracer=intel_pt
elif [ -e /sys/devices/cs_etm ]; then
    tracer=cs_etm
fi
if [ -n "${tracer-}" ]; then
    heading "Trace each branch that a program takes"
    show perf record -q -e "$tracer//u" uname
    show perf script --itrace=b -F ip,sym,addr | grep -v unknown | head -n 9
fi

heading "Now try a program of your own"
echo "\$ $1 -- perf stat ./program"
