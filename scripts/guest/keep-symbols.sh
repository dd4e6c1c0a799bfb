# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# Once the command has ended, this saves what gives its profiles their names,
# and would end with the guest.

copy_jit_maps() {
    for map in /tmp/perf-*.map; do
        [ ! -f "$map" ] || cp "$map" "$1"
    done
}

# For scripts/profile, which has listed the files that the host cannot read.
if [ -e /run/results/wanted ]; then
    copy_jit_maps /run/results
    while read -r name path; do
        [ ! -f "$path" ] || cp "$path" "/run/results/$name"
    done </run/results/wanted
fi

# For scripts/perf: vpmu/perf/symbols.py has the layout.
keep_for() {
    store=${1%/*}/.vpmu-symbols
    # The two ends of a profile have its time stamps, whatever its name.
    run=$store/$({ head -c 4096 "$1"; tail -c 4096 "$1"; } | md5sum)
    run=${run%% *}
    kernel=$({ grep -m1 ' _stext$' /proc/kallsyms
               cut -d' ' -f1,6 /proc/modules /proc/version; } | md5sum)
    kernel=kallsyms-${kernel%% *}

    mkdir -p "$run" "$store/build-ids" || return
    echo '*' >"$store/.gitignore"
    if [ ! -e "$store/$kernel" ]; then
        cat /proc/kallsyms >"$run/partial" &&
            mv "$run/partial" "$store/$kernel" || return
    fi
    ln -sf "../$kernel" "$run/kallsyms"
    copy_jit_maps "$run"
    if [ -d /run/home/.debug ]; then
        # Those symbols hold for one boot only.
        rm -rf '/run/home/.debug/[kernel.kallsyms]'
        /run/vpmu/debian/usr/bin/cp --recursive --no-dereference --no-clobber \
            /run/home/.debug/. "$store/build-ids"
    fi
}

[ -e /run/profiles ] || exit 0
sort -u /run/profiles | while read -r profile; do
    if [ -f "$profile" ] && [ "$(head -c 8 "$profile")" = PERFILE2 ]; then
        keep_for "$profile" ||
            echo "vpmu: warning: cannot keep the symbols of $profile" >&2
    fi
done
