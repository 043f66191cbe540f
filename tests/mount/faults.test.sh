# shellcheck shell=bash disable=SC2016,SC2119 # The inner shell expands its command; flags are optional.
# A host that is not as the daemon needs it.

# shellcheck source=tests/mount/lib/full_disk.sh
. "$SOURCE/tests/mount/lib/full_disk.sh"

database() {
    find "$STATE" -maxdepth 1 -name '*.db'
}

# database_is_refused PATTERN COMMAND...: after COMMAND has harmed it. The task never notices.
database_is_refused() {
    deploy web idle
    local pid file digest
    pid=$(job_pids web)
    daemon_stop
    file=$(database)
    cp "$file" "$WORK/intact.db"
    "${@:2}" "$file"
    digest=$(state_digest)

    start_is_refused "$file.*$1"
    prints "$digest" state_digest
    cp "$WORK/intact.db" "$file"
    daemon_start
    prints "$pid" task_pid web main.0
}

test_a_database_of_garbage_is_refused() {
    database_is_refused damaged cp /bin/sh
}

test_a_truncated_database_is_refused() {
    database_is_refused damaged truncate -s 8192
}

test_a_newer_database_is_refused() {
    database_is_refused newer sqlite3 -cmd 'PRAGMA user_version = 999'
}

# second_mount_is_refused STATE_FOLDER: one that was let in would be ended by the timeout, with 124.
second_mount_is_refused() {
    timeout 20 "$JOBFS" mount "$MOUNT" --state-dir "$1" 2>"$WORK/complaint" && fail "it has mounted"
    test $? -eq 1
    mentions "$WORK/complaint" 'is in use'
    prints 1 grep -cF " $MOUNT " /proc/self/mountinfo
}

test_a_state_folder_in_use_is_refused() {
    deploy web idle
    start_is_refused "$STATE"
    second_mount_is_refused "$STATE"
    health_is web healthy
}

test_a_mount_point_in_use_is_refused() {
    second_mount_is_refused "$WORK/other-state"
}

test_a_missing_fuse_device_is_named() {
    needs_namespace
    daemon_stop
    local digest
    digest=$(state_digest)
    start_is_refused /dev/fuse unshare --mount sh -c 'mount -t tmpfs none /dev && exec "$@"' -
    prints "$digest" state_digest
}

test_a_full_disk_refuses_writes_until_there_is_room() {
    fill_the_disk
    cmp web/spec "$WORK/web.hcl"
    prints "$pid_before" job_pids web

    rm "$STATE/ballast"
    eventually cp "$WORK/large.hcl" web/spec
    echo 2 >web/count
    settle web
    leave_the_disk
}

query() {
    sqlite3 -readonly "$(database)" "$1"
}

test_the_sqlite_shell_reads_every_view_beside_the_daemon() {
    daemon_restart --node-name host1 --memory 4000
    mkdir unwritten
    touch unwritten/paused
    deploy web idle group.count=2
    deploy web idle group.count=2 job.priority=70

    prints $'unwritten||1\nweb|1|0' query 'SELECT name, version, is_paused FROM jobs ORDER BY 1'
    prints 'web|main|2' query 'SELECT job, name, count FROM task_groups'
    eventually prints '1|succeeded|1' query \
        "SELECT version, state, stable_version FROM deployments WHERE job = 'web'"
    prints $'web|main|0|host1|run|running|1\nweb|main|1|host1|run|running|1' query \
        'SELECT job, task_group, slot, node, desired, state, is_healthy FROM allocs ORDER BY slot'
    prints "$(job_pids web)" query "SELECT pid FROM tasks WHERE state = 'running' ORDER BY 1"
    prints 'host1|4000' query 'SELECT name, memory_mb FROM nodes'
    holds web/events "$(query "SELECT lines FROM events WHERE job = 'web'")"
}
