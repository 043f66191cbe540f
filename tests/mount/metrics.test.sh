# shellcheck shell=bash
# metrics.prom.

# metric SERIES: its value.
metric() {
    series=$1 awk 'index($0, ENVIRON["series"] " ") == 1 { print $NF; found = 1 }
        END { exit !found }' "$MOUNT/metrics.prom"
}

is_accepted() {
    command -v promtool >/dev/null || skip "promtool is not installed"
    cp "$MOUNT/metrics.prom" "$WORK/metrics.prom"
    prints '' promtool check metrics <"$WORK/metrics.prom"
    sed 's/ [0-9.]*$//' "$WORK/metrics.prom" | sort >"$WORK/series"
    prints '' uniq -d "$WORK/series"
    rm -f "$WORK/metrics.prom"
}

test_it_tells_of_jobs_runs_and_nodes() {
    daemon_restart --node-name box --cpu 5000 --memory 4096
    is_accepted
    mkdir unwritten
    deploy web idle group.count=2 resources.memory=100 env.TOKEN=hush \
        "job+=$(group_block 'a \"b\" é}' idle group.count=0)"
    echo hush >web/secrets/key
    deploy once true job.type=batch
    deploy nightly true job.type=batch 'job+=periodic { crons = ["0 0 29 2 *"] }'
    prints 0 metric 'jobfs_job_last_success_timestamp_seconds{job_name="nightly"}'
    echo launch now >nightly/ctl
    cat nightly/runs/now/wait >/dev/null
    deploy queue true job.type=batch 'job+=parameterized {}'
    touch queue/paused ../nodes/box/cordoned
    printf 'dispatch %s\n' a b >queue/ctl
    settle web

    prints 1 metric 'jobfs_job_health{job_name="web",status="healthy"}'
    prints 1 metric 'jobfs_job_health{job_name="unwritten",status="empty"}'
    prints 1 metric 'jobfs_jobs{status="paused"}'
    prints 2 metric 'jobfs_group_desired_allocs{job_name="web",group="main"}'
    prints 2 metric 'jobfs_group_healthy_allocs{job_name="web",group="main"}'
    prints 0 metric 'jobfs_group_desired_allocs{job_name="web",group="a \"b\" é}"}'
    prints 1 metric 'jobfs_group_complete_allocs{job_name="once",group="main"}'
    prints 2 metric 'jobfs_job_runs_queued{job_name="queue"}'
    prints "$(date -d "$(jq -r .launches.last_success_at nightly/deployment/status.json)" +%s)" \
        metric 'jobfs_job_last_success_timestamp_seconds{job_name="nightly"}'
    prints "$(date -d "$(jq -r .launches.next_launch_at nightly/deployment/status.json)" +%s)" \
        metric 'jobfs_job_next_launch_timestamp_seconds{job_name="nightly"}'
    prints "$(date -d "$(jq -r .ended_at once/allocs/main.0/status.json)" +%s)" \
        metric 'jobfs_job_last_success_timestamp_seconds{job_name="once"}'
    prints 1 metric 'jobfs_node_state{node="box",state="cordoned"}'
    prints 0 metric 'jobfs_node_state{node="box",state="ready"}'
    prints $((4096 << 20)) metric 'jobfs_node_memory_capacity_bytes{node="box"}'
    prints $((200 << 20)) metric 'jobfs_node_memory_allocated_bytes{node="box"}'
    prints 1 metric jobfs_store_up
    prints 1 metric 'jobfs_leader_info{node="box"}'
    test "$(metric jobfs_commit_duration_seconds_count)" -ge 10
    test "$(metric jobfs_reconcile_duration_seconds_count)" -ge 4
    not prints 0.000000 metric jobfs_commit_duration_seconds_sum
    not prints 0.000000 metric jobfs_reconcile_duration_seconds_sum
    not mentions ../metrics.prom hush
    is_accepted
}

test_counters_outlast_allocs_and_reset_with_the_daemon() {
    local restarts='jobfs_job_restarts_total{job_name="web"}'
    deploy web idle restart.attempts=1 restart.mode=fail reschedule.delay=1h
    prints 0 metric "$restarts"
    kill -KILL "$(task_pid web main.0)"
    eventually prints 1 metric "$restarts"
    await web healthy
    kill -KILL "$(task_pid web main.0)"
    eventually prints 1 metric 'jobfs_job_alloc_failures_total{job_name="web"}'
    deploy web ': 1; idle'
    echo restart >web/ctl
    settle web
    prints 2 metric "$restarts"
    prints 2 metric 'jobfs_job_task_failures_total{job_name="web"}'

    daemon_restart
    settle web
    prints 0 metric "$restarts"
    rmdir web
    not mentions ../metrics.prom web
}
