# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# What scripts/run shows when it is given no command. Runs in the guest.

set -e
cd "$HOME"

heading() {
    printf '\n== %s\n' "$1"
}

show() {
    echo "\$ $*"
    "$@" 2>&1
}

seq 30000 | rev >numbers

heading "Count what a program executes"
show perf stat -e instructions,cycles,branches sort -n -o sorted numbers

heading "Find where it executes them"
show perf record -q -e instructions -c 100003 sort -n -o sorted numbers
show perf report --stdio -q --sort dso,symbol --percent-limit 2 | grep .

heading "Now try a program of your own"
echo "\$ scripts/run -- perf stat ./program"
