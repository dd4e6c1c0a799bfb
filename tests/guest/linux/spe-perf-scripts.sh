#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Runs perf's own SPE tests in a guest; $1 is spe-walks.c, built statically.
#
# test_data_symbol.sh looks for a variable of perf's own, and Debian's perf is
# stripped. So this script also stands before perf on PATH, to supply $1.

if [ "${0##*/}" = perf ]; then
    case "$*" in
    "test -w datasym") exec /tmp/spe/walks datasym ;;
    test*Symbols) exec "$REAL_PERF" test -vv -F --dso /tmp/spe/walks Symbols ;;
    *) exec "$REAL_PERF" "$@" ;;
    esac
fi

mkdir -p /tmp/spe && cp "$0" /tmp/spe/perf && cp "$1" /tmp/spe/walks || exit
REAL_PERF=$(command -v perf)
export REAL_PERF

scripts=/usr/lib/perf-core/tests/shell
status=0

report() {
    echo "$1: exit status $2"
    [ "$2" = 0 ] || status=1
}

for name in test_arm_spe.sh test_arm_spe_fork.sh; do
    "$scripts/$name"
    report "$name" $?
done
PATH=/tmp/spe:$PATH "$scripts/test_data_symbol.sh"
report test_data_symbol.sh $?
exit $status
