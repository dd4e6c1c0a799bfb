# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# The guest's process 1 once the root is in place. It runs the user's command
# with its standard streams relayed over virtio-serial ports, and talks to
# vpmu/guest.py over a control port, one line a message:
#
#   to the host     started | without-virtiofs PURPOSE | interrupt REQUEST |
#                   exited STATUS
#   from the host   close stdout|stderr | resize ROWS COLUMNS | signal NAME |
#                   kill | waiting REQUEST THREAD | finish MARK
#
# Nothing tells a writer that a port's data has left the guest. So the answer
# to "finish" is MARK at the end of both outputs.
#
# A deterministic guest hears nothing while the command runs, unless it is to
# end early. After "exited" it sends its copy of the current folder, if it has
# one, as a tar archive, then "end of files", and powers off.

# shellcheck source=/dev/null
. /run/job

mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
# A kernel may lack these two.
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
cp -a /run/vpmu/dev/. /dev
echo /run/vpmu/debian/usr/sbin/modprobe >/proc/sys/kernel/modprobe
link_loaders
link_cwd
ip link set lo up
open_ports

# The ports appear in order, some time after their device.
until set -- /dev/vport*p4 && [ -e "$1" ]; do
    usleep 1000
done
ports=${1%4}
exec 3<>"${ports}1" 4<>"${ports}2" 5>"${ports}3" 6>"${ports}4"

# The command gets pipes, since a port can be opened only once, which would
# break /dev/stdout. A port also reads as ended until the host is connected,
# whereas a write waits for that.
mkfifo /run/stdin /run/stdout /run/stderr
echo >&4
if ${deterministic:?}; then
    cat /run/input >/run/stdin &
else
    cat <&4 >/run/stdin &
fi
cat </run/stdout >&5 &
stdout_relay=$!
cat </run/stderr >&6 &
stderr_relay=$!

# As a terminal does, to the whole process group, once there is one.
signal_command() {
    : >/run/signalled
    read -r leader </run/leader || return
    kill "-$1" "-$leader" || kill "-$1" "$leader"
    kill -CONT "-$leader"
}

kill_command() {
    read -r self _ </proc/self/stat
    for process in /proc/[0-9]*; do
        # From then on, the other processes are this script's.
        [ -s /run/leader ] || break
        case ${process#/proc/} in
            1 | "$self" | "${listener-}" | "$stdout_relay" | "$stderr_relay") ;;
            *) kill -KILL "${process#/proc/}" ;;
        esac
    done
}

# A thread that waits for the file server goes from state S to D at a signal.
check_waiter() {
    read -r line <"/proc/$2/task/$2/stat" || return
    case ${line##*) } in
        D*) echo "interrupt $1" >&3 ;;
    esac
}

obey_host() {
    while read -r verb first second; do
        case "$verb $first" in
            "close stdout") kill "$stdout_relay" ;;
            "close stderr") kill "$stderr_relay" ;;
            resize*) stty -F /dev/pts/0 rows "$first" cols "$second" ;;
            signal*) signal_command "$first" ;;
            kill*) kill_command ;;
            waiting*) check_waiter "$first" "$second" ;;
            finish*)
                printf %s "$first" >&5
                printf %s "$first" >&6
                ! $deterministic || return ;;
        esac
    done
    poweroff -f
}
obey_host <&3 2>/dev/null &
listener=$!

[ -z "${without_virtiofs-}" ] || echo "without-virtiofs $without_virtiofs" >&3
# At this level the console tells of a program that an instruction has killed.
read -r level _ </proc/sys/kernel/printk
[ "$level" -ge 7 ] || echo 7 >/proc/sys/kernel/printk

# Redirected inside, or this shell would add its own "Killed" to stderr.
(
    read -r self _ </proc/self/stat
    echo "$self" >/run/leader
    echo started >&3
    exec </run/stdin >/run/stdout 2>/run/stderr 3>&- 4>&- 5>&- 6>&-
    run_command
)
status=$?

# A shell dies of a signal at once, while its children still save their work.
read -r leader </run/leader
while [ -e /run/signalled ] && kill -0 "-$leader" 2>/dev/null; do
    sleep 0.1
done

# A process left in the background may hold the outputs open for ever.
(sleep 1; kill_command 2>/dev/null) &
wait "$stdout_relay" "$stderr_relay"
kill $! 2>/dev/null
: >/run/leader

if [ -e /run/profiles ] || [ -e /run/results/wanted ]; then
    sh /run/vpmu/keep-symbols.sh 2>&6
fi
sync
echo "exited $status" >&3
if $deterministic && ! ${in_place:?}; then
    /run/vpmu/debian/usr/bin/tar --create --blocking-factor=64 \
        --directory=/run/cwd . >&3
    # 1 means that a file changed meanwhile.
    [ $? -gt 1 ] || echo "end of files" >&3
fi
wait "$listener"
poweroff -f
