#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Runs perf's own SPE tests in a guest: spe-perf-scripts.sh WALKS [SCRIPT...]
# WALKS is variable-walks.c, built statically.
#
# test_data_symbol.sh looks for a variable of perf's own, and Debian's perf is
# stripped. So this script also stands before perf on PATH, to supply WALKS.

if [ "${0##*/}" = perf ]; then
    case "$*" in
    "test -w datasym") exec /tmp/spe/walks datasym ;;
    test*Symbols) set -- test -vv -F --dso /tmp/spe/walks Symbols ;;
    esac
    # Under its full name, perf would put its own folder first on PATH.
    exec -a perf "$REAL_PERF" "$@"
fi

mkdir -p /tmp/spe && cp "$0" /tmp/spe/perf && cp "$1" /tmp/spe/walks || exit
shift
[ $# != 0 ] || set -- test_arm_spe.sh test_arm_spe_fork.sh test_data_symbol.sh
cd /tmp || exit
REAL_PERF=$(command -v perf)
export REAL_PERF

status=0
for name; do
    script=/usr/lib/perf-core/tests/shell/$name
    case $name in
    # It wants perf to read the buffer within a given second. Root's buffer
    # takes 2 billion instructions to fill, and anyone else's a 32nd of that.
    *fork*) setpriv --reuid=65534 "$script" ;;
    *symbol*) PATH=/tmp/spe:$PATH "$script" ;;
    *) "$script" ;;
    esac
    result=$?
    echo "$name: exit status $result"
    [ $result = 0 ] || status=1
done
exit $status
