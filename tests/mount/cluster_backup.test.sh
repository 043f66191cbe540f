# shellcheck shell=bash
# jobfs backup and jobfs restore, into a cluster, out of one, and between two.

# shellcheck source=tests/mount/lib/backup.sh
. "$SOURCE/tests/mount/lib/backup.sh"

# with_etcd HOST COMMAND FILE [FLAG...]
with_etcd() {
    local flags
    mapfile -t flags < <(store_flags "$1")
    host_exec "$1" "$JOBFS" "${@:2}" "${flags[@]}"
}

test_one_host_moves_into_a_cluster_with_its_tasks_running() {
    etcd_start
    host_users n1 ann:4001
    host_users n2 ann:4002
    host_start_alone n1
    use n1
    mkdir web && chown 4001 web
    deploy web 'echo hello; idle'
    submit work 'note began; gate go; note ended' job.type=batch
    eventually task_pid work main.0
    local web work
    web=$(task_pid web main.0) work=$(task_pid work main.0)
    cp "$MOUNT/events" "$WORK/events"

    nsenter --mount --target "$(host_pid n1)" \
        "$JOBFS" backup "$WORK/backup" --state-dir "$(host_state n1)"
    with_etcd n1 restore "$WORK/backup"
    complains 'is not empty' with_etcd n1 restore "$WORK/backup"
    host_stop n1
    hosts_start n1 n2
    complains 'pass --etcd' "$JOBFS" backup "$WORK/backup" --state-dir "$(host_state n1)"

    use n2
    await web healthy
    await work paused
    begins_with "$MOUNT/events" "$WORK/events"
    prints 4002 stat -c %u web
    use n1
    prints "$web" task_pid web main.0
    prints "$work" task_pid work main.0
    holds web/allocs/main.0/stdout hello
    open_gate go
    throughout 200 noted 0 ended
    rm work/paused
    settle work
    noted 1 began
}

test_a_cluster_moves_to_a_new_etcd_and_then_to_one_host() {
    etcd_start_plain
    hosts_start n1 n2
    use n1
    eventually node_is n2 ready
    local apart='group+=constraint { distinct_hosts = true }' pids
    deploy web idle group.count=2 "$apart"
    submit work 'note began; gate go' job.type=batch group.count=2 "$apart"
    eventually noted 2 began
    eventually task_pid work main.0
    eventually task_pid work main.1
    pids=$(job_pids web)

    with_etcd n1 backup "$WORK/backup"
    not grep -E '^\{"kind":"(cluster|leader|presence)"' "$WORK/backup"
    host_stop n1
    etcd_kill
    eventually mentions "$(host_log n2)" 'etcd is out of reach'
    rm -r "$WORK/etcd/etcd1"
    etcd_revive
    eventually mentions "$(host_log n2)" 'has been wiped'
    prints_lines 1 grep '^jobfs: etcd is out of reach' "$(host_log n2)"
    host_stop n2
    with_etcd n1 restore "$WORK/backup"
    hosts_start n1 n2
    use n2
    await web healthy
    await work paused
    prints "$pids" job_pids web

    with_etcd n2 backup "$WORK/backup"
    pids=$(host_job_pids n2 web)
    host_stop n1
    host_stop n2
    rm "$(host_state n2)/node"
    "$JOBFS" restore "$WORK/backup" --state-dir "$(host_state n2)" >"$WORK/said"
    mentions "$WORK/said" '^left behind: n1$' 'goes on as the node n2$'
    host_start_alone n2
    use n2
    prints n2 ls "$MOUNT/nodes"
    submit web idle group.count=2
    await web healthy
    host_runs n2 web 2
    host_job_pids n2 web | grep -qx "$pids"
    open_gate go
    rm work/paused
    await work failed
    mentions work/deployment/status 'left it behind on n1'
    noted 2 began
    submit work 'note began; gate go' job.type=batch group.count=2
    put work/ctl retry
    await work complete
    noted 3 began
}

test_no_daemon_takes_a_restore_that_has_not_finished() {
    etcd_start_plain 1 --quota-backend-bytes 3000000 --backend-batch-limit 1
    host_start_alone n1
    use n1
    deploy web idle
    local pid
    pid=$(task_pid web main.0)
    "$JOBFS" backup "$WORK/backup" --state-dir "$(host_state n1)"
    host_stop n1
    complains 'is empty' with_etcd n1 backup "$WORK/nothing"
    test ! -e "$WORK/nothing"

    padded "$WORK/backup" 60 100000 >"$WORK/large"
    complains 'has not finished, and can be run again' with_etcd n1 restore "$WORK/large"
    host_launch n1
    host_exits n1 1
    mentions "$(host_log n1)" '^jobfs: the store holds a restore that has not finished'
    complains 'restore that has not finished' with_etcd n1 backup "$WORK/nothing"

    # Room again, with some of the first restore still there.
    etcd_ctl del /jobfs/records/text/pad2 /jobfs/records/text/pad9
    etcd_compact
    etcd_ctl defrag
    etcd_ctl alarm disarm
    with_etcd n1 restore "$WORK/backup"
    prints '' etcd_ctl get --keys-only --prefix /jobfs/records/text/pad
    host_start n1
    use n1
    await web healthy
    prints "$pid" task_pid web main.0

    # As one sees it that was watching when a restore began.
    cd "$WORK" || return
    etcd_ctl put /jobfs/records/restore/top '{"is_unfinished":true}'
    host_exits n1 1
    prints_lines 2 grep 'restore that has not finished' "$(host_log n1)"
    is_alive "$pid"
    etcd_ctl put /jobfs/records/restore/top '{}'
}
