# shellcheck shell=bash
# tests/mount/lib/daemon.sh: the case's daemon, and the processes that it starts.

# daemon_start [FLAG...]: mounts, and goes to jobs/. Unless told otherwise, there is room for all.
daemon_start() {
    local flags=("$@")
    [[ $* == *--cpu* ]] || flags+=(--cpu 1000000)
    [[ $* == *--memory* ]] || flags+=(--memory 1000000)
    [[ $* == *--cgroup-parent* || -z $CGROUPS || $(cgroups_version) == 1 ]] ||
        flags+=(--cgroup-parent "$CGROUPS")
    cd "$WORK" || return
    rm -f daemon.pid daemon.status
    # In a session of its own, so that it is still there to be asked when a case has timed out.
    # shellcheck disable=SC2016 # The inner shell expands them.
    setsid --fork sh -c '"$@" & echo $! >daemon.pid; wait $!; echo $? >daemon.status' - \
        "$JOBFS" mount "$MOUNT" --state-dir "$STATE" "${flags[@]}" >>daemon.log 2>&1
    eventually daemon_has_settled
    daemon_is_running || fail "the daemon exited with $(cat daemon.status)"
    cd "$MOUNT/jobs" || return
}

daemon_has_settled() {
    [[ -s $WORK/daemon.status || (-s $WORK/daemon.pid && -d $MOUNT/jobs) ]]
}

daemon_pid() {
    cat "$WORK/daemon.pid"
}

daemon_is_running() {
    [[ -s $WORK/daemon.pid && ! -s $WORK/daemon.status ]]
}

# daemon_exits STATUS
daemon_exits() {
    eventually test -s "$WORK/daemon.status"
    holds "$WORK/daemon.status" "$1"
}

daemon_stop() {
    cd "$WORK" || return
    kill -TERM "$(daemon_pid)"
    daemon_exits 0
    not is_mounted
}

# kill -9, which leaves a stale mount behind.
daemon_kill() {
    cd "$WORK" || return
    kill -KILL "$(daemon_pid)"
    daemon_exits 137
}

# daemon_restart [FLAG...]
daemon_restart() {
    daemon_stop
    daemon_start "$@"
}

# clock_skew OFFSET: $WORK/skewed is then a jobfs whose wall clock is off by that much, such as -2d or
# +90 (seconds). One that is running takes the step too.
clock_skew() {
    local library
    library=$(compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1') || skip "this needs libfaketime"
    echo "$1" >"$WORK/clock.new"
    mv "$WORK/clock.new" "$WORK/clock"
    cat >"$WORK/skewed" <<END
#!/bin/sh
export LD_PRELOAD=$library ASAN_OPTIONS=\$ASAN_OPTIONS:verify_asan_link_order=0
export FAKETIME_TIMESTAMP_FILE=$WORK/clock FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
exec "$JOBFS" "\$@"
END
    chmod +x "$WORK/skewed"
}

# Lets ordinary users mount, with a copy of the programs in $WORK/bin, which they can reach.
let_users_mount() {
    mkdir "$WORK"/{dev,bin}
    mount -t tmpfs none "$WORK/dev"
    mknod -m 666 "$WORK/dev/fuse" c 10 229
    mount --bind "$WORK/dev/fuse" /dev/fuse
    umount -l "$WORK/dev"
    cp "$JOBFS" "$JOBFS"-* "$WORK/bin"
}

# jobfs_as USER: makes $WORK/bin/as-USER, a jobfs that runs as that user and may mount for others.
jobfs_as() {
    let_users_mount
    echo user_allow_other >"$WORK/fuse.conf"
    mount --bind "$WORK/fuse.conf" /etc/fuse.conf
    printf '#!/bin/sh\nexec setpriv --reuid %s --regid %s --clear-groups %s "$@"\n' \
        "$1" "$1" "$WORK/bin/jobfs" >"$WORK/bin/as-$1"
    chmod +x "$WORK/bin/as-$1"
}

state_digest() {
    find "$STATE" -maxdepth 1 -type f -name '*.db*' -exec cksum {} + | sort
}

# start_is_refused PATTERN [PREFIX...]: one message, exit status 1, and nothing mounted.
start_is_refused() {
    local status=0
    timeout 20 "${@:2}" "$JOBFS" mount "$WORK/second" --state-dir "$STATE" \
        >"$WORK/complaint" 2>&1 || status=$?
    mentions "$WORK/complaint" "$1"
    prints_lines 1 cat "$WORK/complaint"
    test $status -eq 1
    not grep -F " $WORK/second " /proc/self/mountinfo
}

is_mounted() {
    grep -qF " $MOUNT " /proc/self/mountinfo
}

# is_alive PID: a zombie is not.
is_alive() {
    grep -qs '^State:.[^ZX]' "/proc/$1/status"
}

parent_pid() {
    sed -n 's/^PPid:.//p' "/proc/$1/status"
}

# task_pid JOB SLOT [TASK]: as the mount tells it.
task_pid() {
    grep . "$MOUNT/jobs/$1/allocs/$2/tasks/${3:-app}/pid"
}

# alloc_id JOB SLOT
alloc_id() {
    basename "$(realpath -e "$MOUNT/jobs/$1/allocs/$2")"
}

# The environ file of each process of a task. One with a root of its own is known by its mounts.
task_environs() {
    local file
    grep -lszF "NOMAD_ALLOC_DIR=$STATE/" /proc/[0-9]*/environ || true
    { grep -lszxF NOMAD_ALLOC_DIR=/alloc /proc/[0-9]*/environ || true; } | while read -r file; do
        ! grep -qsF "/${WORK##*/}/" "${file%/*}/mountinfo" || echo "$file"
    done
}

# job_pids JOB: every process of its tasks, as the kernel tells it. Needs no daemon.
job_pids() {
    local file
    task_environs | while read -r file; do
        if grep -qszxF "NOMAD_JOB_NAME=$1" "$file" && ! grep -qs ^jobfs "${file%/*}/comm"; then
            echo "${file//[^0-9]/}"
        fi
    done | sort -n
}

# runs JOB N: it has exactly N processes.
runs() {
    prints_lines "$2" job_pids "$1"
}

# Tasks and shims: what has its environment or a descriptor in the state folder, but the daemons.
state_pids() {
    {
        task_environs
        find /proc/[0-9]*/fd -lname "$STATE/*" 2>/dev/null || true
    } | cut -d / -f 3 | sort -nu |
        { grep -vxFf <(cat "$WORK"/{.,machines/*}/daemon.pid 2>/dev/null || true) || true; }
}
