# shellcheck shell=bash
# tests/mount/lib/cluster.sh: etcd and several daemons, each a machine on a network of the case's own.
#
# A case of a topic named cluster_* starts in $WORK, with a bridge and nothing running:
#
#     test_a_node_that_is_cut_off_keeps_its_task() {
#         etcd_start                        # or `etcd_start 3`
#         host_start admin --no-tasks       # the first one leads
#         host_start n1 --meta rack=a
#         use admin                         # $MOUNT is now admin's, and the case is in its jobs/
#         deploy web idle
#         eventually on n1 health_is web healthy
#         partition n1
#         eventually node_is n1 down
#         host_runs n1 web 1
#     }
#
# All of lib.sh applies to $MOUNT. $STATE holds every host's state folder, so `runs` and `job_pids`
# count the whole cluster. A write reaches other mounts a moment later: ask them with `eventually`.
#
# Hosts, which are made on first use. A name has at most 12 characters and is the host's name:
#
#     host_start HOST [FLAG...]    mounts, with mTLS and all members unless FLAGs say otherwise
#     host_launch HOST [FLAG...]   the same without waiting; then host_is_up or host_exits
#     host_start_alone HOST [FLAG...]     mounts on SQLite
#     hosts_start HOST...          several at once, which is quicker
#     host_stop HOST, host_kill HOST, host_freeze HOST, host_thaw HOST
#     host_revive HOST             starts it again with its last flags
#     host_exits HOST STATUS       waits for that
#     host_users HOST NAME:UID...  its own /etc/passwd and /etc/group, with these added; call it first
#     host_exec HOST PROGRAM...    runs on its network, under its name
#     store_flags HOST             --etcd and --tls-*, a line each, as for `jobfs backup`
#     host_mount, host_state, host_log, host_pid, host_ip HOST     print these
#     host_job_pids HOST JOB, host_runs HOST JOB N                 as the kernel tells it
#     use HOST                     for the rest of the case
#     on HOST COMMAND...           for one command, in a subshell
#     node_is NODE WORD, leader    as $MOUNT tells it; `leader` fails while there is none
#
# cluster_etcd.sh has the members etcd1 to etcd3, and cluster_net.sh partitions and certificates.
#
# Afterwards every fault is undone, hosts that left tasks are revived, and the jobs are removed; then
# no process or cgroup may be left, the daemons must exit with 0, and no sanitizer may have spoken.

# shellcheck source=tests/mount/lib/cluster_etcd.sh
. "${BASH_SOURCE[0]%/*}/cluster_etcd.sh"
# shellcheck source=tests/mount/lib/cluster_net.sh
. "${BASH_SOURCE[0]%/*}/cluster_net.sh"

host_mount() {
    echo "$WORK/machines/$1/mount"
}

host_state() {
    echo "$WORK/state/$1"
}

host_log() {
    echo "$WORK/machines/$1/daemon.log"
}

host_pid() {
    cat "$WORK/machines/$1/daemon.pid"
}

# Those that were ever started.
hosts() {
    local file
    for file in "$WORK"/machines/*/flags; do
        file=${file%/*}
        [[ ! -d $file ]] || echo "${file##*/}"
    done
}

store_flags() {
    machine_make "$1"
    printf '%s\n' --etcd "$(etcd_urls)"
    if etcd_is_plain; then
        echo --etcd-plain-http
    else
        printf '%s\n' --tls-ca "$WORK/tls/ca.crt" --tls-cert "$WORK/tls/$1.crt" \
            --tls-key "$WORK/tls/$1.key"
    fi
}

host_users() {
    local folder=$WORK/machines/$1 user
    machine_make "$1"
    cp /etc/passwd /etc/group "$folder"
    for user in "${@:2}"; do
        echo "${user%:*}:x:${user#*:}:${user#*:}::/:/bin/sh" >>"$folder/passwd"
        echo "${user%:*}:x:${user#*:}:" >>"$folder/group"
    done
}

# host_spawn HOST FLAG...: with exactly these.
host_spawn() {
    local folder=$WORK/machines/$1 own_users=()
    printf '%s\0' "${@:2}" >"$folder/flags"
    # shellcheck disable=SC2016 # The inner shell expands them.
    [[ ! -e $folder/passwd ]] || own_users=(unshare --mount --propagation unchanged sh -ec '
        mount --bind "$0/passwd" /etc/passwd; mount --bind "$0/group" /etc/group; exec "$@"' "$folder")
    machine_spawn "$1" "${own_users[@]}" "$JOBFS" mount "$folder/mount" "${@:2}"
}

host_launch_alone() {
    local flags=("${@:2}")
    machine_make "$1"
    [[ $* == *--state-dir* ]] || flags+=(--state-dir "$(host_state "$1")")
    [[ $* == *--address* ]] || flags+=(--address "$(host_ip "$1")")
    [[ $* == *--cpu* ]] || flags+=(--cpu 1000000)
    [[ $* == *--memory* ]] || flags+=(--memory 1000000)
    [[ $* == *--cgroup-parent* || -z $CGROUPS || $(cgroups_version) == 1 ]] ||
        flags+=(--cgroup-parent "$CGROUPS")
    host_spawn "$1" "${flags[@]}"
}

host_launch() {
    local flags=("${@:2}") defaults i
    machine_make "$1"
    mapfile -t defaults < <(store_flags "$1")
    for ((i = 0; i < ${#defaults[@]}; i += 2)); do
        [[ " $* " == *" ${defaults[i]}"[\ =]* ]] || flags+=("${defaults[@]:i:2}")
    done
    host_launch_alone "$1" "${flags[@]}"
}

host_has_settled() {
    local folder=$WORK/machines/$1
    [[ -s $folder/daemon.status || (-s $folder/daemon.pid && -d $folder/mount/jobs) ]]
}

host_is_up() {
    eventually host_has_settled "$1"
    machine_is_running "$1" || fail "$1 exited with $(cat "$WORK/machines/$1/daemon.status")"
}

host_start() {
    host_launch "$@"
    host_is_up "$1"
}

host_start_alone() {
    host_launch_alone "$@"
    host_is_up "$1"
}

hosts_start() {
    local host
    for host; do host_launch "$host"; done
    for host; do host_is_up "$host"; done
}

host_revive() {
    local flags
    mapfile -d '' flags <"$WORK/machines/$1/flags"
    host_spawn "$1" "${flags[@]}"
    host_is_up "$1"
}

host_exits() {
    machine_exits "$@"
}

# host_signal HOST SIGNAL: first leaves its mount, which may answer no more.
host_signal() {
    [[ $PWD != "$WORK/machines/$1/"* ]] || cd "$WORK" || return
    machine_signal "$@"
}

host_stop() {
    host_signal "$1" TERM
    host_has_stopped "$1"
}

host_has_stopped() {
    host_exits "$1" 0
    not grep -F " $(host_mount "$1") " /proc/self/mountinfo
}

# kill -9, which leaves a stale mount behind.
host_kill() {
    host_signal "$1" KILL
    host_exits "$1" 137
}

# Whatever touches its mount hangs until the thaw.
host_freeze() {
    host_signal "$1" STOP
}

host_thaw() {
    machine_signal "$1" CONT
}

host_exec() {
    machine_exec "$@"
}

host_job_pids() {
    STATE=$(host_state "$1") job_pids "$2"
}

host_runs() {
    prints_lines "$3" host_job_pids "$1" "$2"
}

use() {
    MOUNT=$WORK/machines/$1/mount
    cd "$MOUNT/jobs" || return
}

on() (
    use "$1" || exit
    "${@:2}"
)

node_is() {
    word_is "$MOUNT/nodes/$1/status" "$2"
}

leader() {
    grep . "$MOUNT/leader"
}

cluster_begin() {
    needs_namespace
    mkdir "$STATE"
    network_make
}

cluster_end() {
    local host running=()
    cd "$WORK" || return
    heal
    for host in $(hosts) $(etcd_members); do
        ! machine_is_running "$host" || machine_signal "$host" CONT
    done
    etcd_revive

    for host in $(hosts); do
        if ! machine_is_running "$host"; then
            [[ -n $(STATE=$(host_state "$host") state_pids) ]] || continue
            host_revive "$host"
        fi
        running+=("$host")
    done
    # Through each, as they need not all share a store.
    for host in "${running[@]}"; do
        eventually on "$host" jobs_remove
    done
    eventually prints '' state_pids
    eventually prints '' task_cgroups
    for host in "${running[@]}"; do host_signal "$host" TERM; done
    for host in "${running[@]}"; do host_has_stopped "$host"; done
}

jobs_remove() {
    find "$MOUNT/jobs" -mindepth 1 -maxdepth 1 -exec rmdir {} +
}

# Logs come first, and frozen daemons are not asked: this has little time.
cluster_describe() {
    local name mount asked=false
    for name in $(etcd_members); do
        echo "--- $name: $(machine_condition "$name")"
        grep -E 'elected leader|lost leader| [CE] \| ' "$(host_log "$name")" | tail -n 6
    done
    for name in $(hosts); do
        echo "--- $name ($(host_ip "$name")): $(machine_condition "$name")"
        tail -n 30 "$(host_log "$name")"
    done
    partitions_describe
    for name in $(hosts); do
        [[ $(machine_condition "$name") == running ]] || continue
        mount=$(host_mount "$name")
        echo "--- $name follows '$(cat "$mount/leader")'"
        cat "$mount/summary" "$mount/error"
        $asked || files_describe "$mount"/jobs/*/{deployment/status,status,error,events} \
            "$mount"/nodes/*/status
        asked=true
    done
}

cluster_clean_up() {
    local name
    $ISOLATED || return 0
    for name in $(hosts) $(etcd_members); do
        ! machine_is_running "$name" || machine_signal "$name" KILL
    done
    umount --lazy "$WORK"/{machines,namespaces,etcd} 2>/dev/null
}
