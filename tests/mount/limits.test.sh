# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Limits on memory and CPU, and the cgroups that hold them.

# `use MB` has a child fill that much memory.
readonly USE='use() { dd if=/dev/zero of=/dev/null bs="$1M" count=1 2>/dev/null; }'
readonly ONCE=(job.type=batch restart.attempts=0 reschedule.attempts=0)

# cgroup_record JOB: the file in which the latest attempt of its first task names its group.
cgroup_record() {
    local records=("$STATE/allocs/$(alloc_id "$1" main.0)"/task.app/*/cgroup)
    echo "${records[-1]}"
}

attempt_cgroups() {
    task_cgroups | grep -v '/jobfs\.tasks\.[0-9]*$'
}

# cgroup_shows JOB FILE...: from whichever of its folders has each.
cgroup_shows() {
    local file folder
    for file in "${@:2}"; do
        while read -r folder; do
            [[ ! -e $folder/$file ]] || { cat "$folder/$file" && break; }
        done <"$(cgroup_record "$1")"
    done | xargs
}

# Newer kernels take the write, and ignore it.
kernel_keeps_soft_limits() {
    local file=${CGROUPS%%$'\n'*}/memory.soft_limit_in_bytes
    echo $((1 << 40)) >"$file" && [[ $(<"$file") == $((1 << 40)) ]]
}

test_a_task_has_a_group_with_its_limits_and_its_shim_stays_outside() {
    needs_cgroups
    mentions "$MOUNT"/nodes/*/status 'limits are enforced'
    deploy web 'note "cgroups v$V"; idle' resources.cpu=2700 resources.memory=32 \
        resources.memory_max=48 'env.V=${attr.os.cgroups.version}'
    eventually prints "cgroups v$(cgroups_version)" notes
    if [[ $(cgroups_version) == 1 ]]; then
        prints "$((48 << 20)) 0 2700" cgroup_shows web memory.{limit_in_bytes,swappiness} cpu.shares
        ! kernel_keeps_soft_limits || prints $((32 << 20)) cgroup_shows web memory.soft_limit_in_bytes
        holds "$(tail -n 1 "$(cgroup_record web)")/../cpu.shares" 1024 # Not the case's own 8192.
    else
        prints "$((48 << 20)) $((32 << 20)) 0 103" cgroup_shows web memory.{max,low,swap.max} cpu.weight
    fi
    prints "$(attempt_cgroups)" cat "$(cgroup_record web)"
    local folder
    for folder in $(attempt_cgroups); do
        holds "$folder/cgroup.procs" "$(task_pid web main.0)"
    done
}

test_an_oom_kill_is_reported_whichever_process_it_hits() {
    needs_cgroups
    local small=("${ONCE[@]}" resources.memory=16) job
    submit main 'exec dd if=/dev/zero of=/dev/null bs=64M count=1' "${small[@]}"
    submit child "$USE; use 64 || exit 3" "${small[@]}"
    submit survivor "$USE; ! use 64" "${small[@]}"
    submit innocent "$USE; use 4 && kill -9 \$\$" "${small[@]}"
    submit roomy "$USE; use 32" "${small[@]}" resources.memory_max=64
    submit boundless "$USE; use 32" "${small[@]}" 'resources+=memory_max = -1'
    for job in main child innocent; do
        await $job failed
    done
    mentions main/allocs/main.0/events 'out of memory.*SIGKILL'
    mentions child/allocs/main.0/events 'out of memory.*code 3'
    mentions main/deployment/cause 'may use 16 MB; .*memory_max'
    not mentions innocent/allocs/main.0/events memory
    not mentions innocent/deployment/cause memory
    for job in survivor roomy boundless; do
        await $job complete
    done
    prints '' task_cgroups
}

# The stray has shed its mark and its parents, so only the group knows of it.
test_no_group_or_process_outlasts_a_killed_shim_or_daemon() {
    needs_cgroups
    deploy web '(setsid bash -c "ulimit -Sx 9; echo \$\$ >>$OUT/notes; exec sleep 600" &); idle' \
        restart.attempts=9
    local round groups folder stray shim
    for round in 1 2; do
        eventually noted $round .
        groups=$(attempt_cgroups)
        stray=$(notes | tail -n 1)
        shim=$(parent_pid "$(task_pid web main.0)")
        ((round == 1)) || daemon_kill
        kill -KILL "$shim"
        ((round == 1)) || daemon_start
        eventually mentions web/allocs/main.0/events "attempt $((round + 1))"
        not is_alive "$stray"
        for folder in $groups; do
            test ! -e "$folder"
        done
    done

    # A daemon whose store does not know the alloc removes it.
    shim=$(parent_pid "$(task_pid web main.0)")
    daemon_stop
    kill -KILL "$shim"
    rm "$STATE"/jobfs.db*
    daemon_start
    eventually prints '' task_cgroups
}

test_the_parent_can_be_named_and_must_be_usable() {
    needs_cgroups
    local folder parent=named
    [[ $(cgroups_version) == 1 ]] || parent=$CGROUPS/named
    daemon_stop
    start_is_refused "--cgroup-parent $parent: cannot find the cgroup /.*/named" \
        sh -c 'exec "$@" --cgroup-parent "$0"' "$parent"
    for folder in $CGROUPS; do
        mkdir "$folder/named"
    done
    daemon_start --cgroup-parent "$parent"
    deploy web idle
    mentions "$(cgroup_record web)" "^${CGROUPS%%$'\n'*}/named/jobfs\."
    rmdir web
    for folder in $CGROUPS; do
        eventually rmdir "$folder/named"
    done
}

test_without_cgroups_tasks_run_and_the_node_says_why() {
    needs_cgroups
    needs_namespace
    daemon_stop
    local folder
    for folder in $CGROUPS; do
        mount -o remount,bind,ro "$(findmnt -no TARGET -T "$folder")"
    done
    CGROUPS='' daemon_start
    mentions "$MOUNT"/nodes/*/status 'limits are not enforced.*Read-only file system'
    deploy big "$USE; use 32" "${ONCE[@]}" resources.memory=16
    health_is big complete
}

# daemon_start_in FOLDER: in that cgroup, and with no --cgroup-parent.
daemon_start_in() {
    printf '#!/bin/sh\necho 0 >"%s/cgroup.procs" && exec "%s" "$@"\n' "$1" "$JOBFS" >"$WORK/within"
    chmod +x "$WORK/within"
    JOBFS=$WORK/within CGROUPS='' daemon_start
}

test_under_version_2_a_daemon_that_is_alone_in_its_group_steps_aside() {
    needs_cgroups
    [[ $(cgroups_version) == 2 ]] || skip "this host has version 1; see tests/mount/run-in-vm"
    local unit=$CGROUPS/unit place
    daemon_stop
    mkdir "$unit"
    sleep 600 &
    echo $! >"$unit/cgroup.procs"
    daemon_start_in "$unit"
    mentions "$MOUNT"/nodes/*/status 'limits are not enforced.*other processes are in'
    daemon_stop
    kill $!
    wait $! || true

    for place in "$unit" "$unit/jobfs.daemon"; do
        daemon_start_in "$place"
        mentions "/proc/$(daemon_pid)/cgroup" '/unit/jobfs\.daemon$'
        deploy web idle
        mentions "$(cgroup_record web)" "^$unit/jobfs\.[0-9a-f.]+$"
        rmdir web
        eventually prints '' state_pids
        daemon_stop
    done
    eventually rmdir "$unit/jobfs.daemon"
    rmdir "$unit"
}
