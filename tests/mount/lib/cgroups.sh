# shellcheck shell=bash
# tests/mount/lib/cgroups.sh: a control group for each case, beneath which its tasks get theirs.
#
# $CGROUPS has its folders, a line each: one for version 2; for version 1, memory and then CPU. It
# is empty where the run may make none.

# own_cgroup_folder CONTROLLER: of version 1, or with "" of version 2.
own_cgroup_folder() {
    local type=(-t cgroup2) top point own
    [[ -z $1 ]] || type=(-t cgroup -O "$1")
    read -r top point < <(findmnt -rn "${type[@]}" -o FSROOT,TARGET) || return
    own=$(sed -nE "s/^[0-9]+:${1:+([^:]*,)?$1(,[^:]*)?}://p" /proc/self/cgroup)
    own=${own#"${top%/}"}
    echo "$point${own%/}"
}

cgroups_make() {
    local name=jobfs-test.$$.$RANDOM memory cpu unified
    export CGROUPS=
    if memory=$(own_cgroup_folder memory) && cpu=$(own_cgroup_folder cpu); then
        [[ -w $memory && -w $cpu ]] || return 0
        CGROUPS=$memory/$name$'\n'$cpu/$name
        mkdir -p "$memory/$name" "$cpu/$name"
        echo 8192 >"$cpu/$name/cpu.shares" # A case is many processes, not one.
    elif unified=$(own_cgroup_folder '') && [[ -w $unified ]] &&
        grep -q 'cpu .*memory' "$unified/cgroup.subtree_control"; then
        CGROUPS=$unified/$name
        mkdir "$CGROUPS"
    fi
}

cgroups_version() {
    [[ $CGROUPS == *$'\n'* ]] && echo 1 || echo 2
}

# Under version 1 the case runs in its group, which is thus the default parent of any daemon that it
# starts. Version 2 allows no process there, so daemon_start names it.
cgroups_enter() {
    local folder
    [[ $(cgroups_version) == 1 ]] || return 0
    while read -r folder; do
        echo 0 >"$folder/tasks"
    done <<<"$CGROUPS"
}

# task_cgroups: the folders beneath the case's own.
task_cgroups() {
    local folders
    [[ -n $CGROUPS ]] || return 0
    mapfile -t folders <<<"$CGROUPS"
    find "${folders[@]}" -mindepth 1 -type d
}

cgroups_remove() {
    local folders round
    [[ -n ${CGROUPS:-} ]] || return 0
    mapfile -t folders <<<"$CGROUPS"
    for ((round = 0; round < 100; round++)); do
        find "${folders[@]}" -depth -type d -exec rmdir {} + 2>/dev/null
        [[ -d ${folders[0]} || -d ${folders[-1]} ]] || break
        find "${folders[@]}" -name cgroup.procs -exec cat {} + 2>/dev/null |
            grep -vx 0 | xargs -r kill -KILL 2>/dev/null
        sleep 0.05
    done
    CGROUPS=
}

needs_cgroups() {
    [[ -n $CGROUPS ]] || skip "this needs a cgroup with memory and cpu, in which to make others"
}
