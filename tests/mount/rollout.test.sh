# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# New versions: what they replace, how fast, and how they fail.

readonly NOTING='trap "note stop $RELEASE; exit" INT; note "start $RELEASE"; serve'

test_an_in_place_change_keeps_the_processes() {
    deploy web idle group.count=2
    local pids
    pids=$(job_pids web)
    deploy web idle group.count=2 job.priority=70 task.kill_timeout=9s restart.attempts=5 \
        update.max_parallel=2 logs.max_files=3
    holds web/version 1
    prints "$pids" job_pids web
}

test_an_in_place_change_reaches_the_running_task() {
    local script='trap "note INT; exit" INT; trap "note TERM; exit" TERM; note ready; serve'
    deploy web "$script"
    eventually noted 1 ready
    deploy web "$script" task.kill_signal=SIGTERM
    echo 0 >web/count
    settle web
    prints $'ready\nTERM' notes
}

test_each_destructive_change_replaces_the_alloc() {
    local settings=() change old
    deploy web idle
    for change in env.RELEASE=v2 meta.owner=ops resources.memory=64 config.command=/bin/dash; do
        old=$(alloc_id web main.0)
        settings+=("$change")
        deploy web idle "${settings[@]}"
        test "$(alloc_id web main.0)" != "$old"
        runs web 1
    done
    holds web/version 4
}

test_max_parallel_holds_until_the_new_allocs_are_healthy() {
    deploy web "$NOTING" group.count=5 env.RELEASE=v1
    eventually noted 5 'start v1'
    submit web "$NOTING" group.count=5 env.RELEASE=v2 update.max_parallel=2 \
        update.min_healthy_time=4m
    eventually noted 2 'start v2'
    throughout 700 noted 2 'stop v1'
    health_is web progressing
}

test_each_step_waits_for_min_healthy_time() {
    deploy web idle group.count=3
    local began
    began=$(now_ms)
    deploy web "$NOTING" group.count=3 env.RELEASE=v2 update.min_healthy_time=700ms
    test $(($(now_ms) - began)) -ge 2100
    noted 3 'start v2'
}

test_the_old_task_is_gone_before_its_slot_starts_again() {
    deploy web "$NOTING" group.count=2 env.RELEASE=v1
    eventually noted 2 'start v1'
    deploy web "$NOTING" group.count=2 env.RELEASE=v2 update.min_healthy_time=1s
    prints $'start v1\nstart v1\nstop v1\nstart v2\nstop v1\nstart v2' notes
}

# bad_version_fails SCRIPT SETTING...: and costs only the first of three slots.
bad_version_fails() {
    deploy web 'note old; idle' group.count=3
    submit web "$1" group.count=3 update.min_healthy_time=1s task.kill_timeout=1s "${@:2}"
    refused ECANCELED settle web
    health_is web failed
    refused ECANCELED cat web/versions/1/wait
    word_is web/versions/0/wait healthy
    eventually runs web 2
    noted 3 old
}

test_a_crash_fails_the_rollout_at_once_without_a_progress_deadline() {
    bad_version_fails 'echo "no database" >&2; exit 7' restart.attempts=0 \
        update.progress_deadline=0s
    mentions web/deployment/status 'code 7'
    not grep 'no database' web/deployment/status web/status web/events ../summary
    mentions web/deployment/cause 'no database'
}

test_a_crash_fails_the_rollout_at_the_progress_deadline() {
    local began
    began=$(now_ms)
    bad_version_fails 'exit 7' restart.attempts=0 update.healthy_deadline=2s \
        update.progress_deadline=3s
    test $(($(now_ms) - began)) -ge 3000
    mentions web/deployment/status deadline
}

test_an_alloc_that_keeps_restarting_misses_its_healthy_deadline() {
    bad_version_fails 'exit 7' restart.attempts=2 restart.delay=1m update.healthy_deadline=2s \
        update.progress_deadline=0s
}

test_a_good_version_follows_a_failed_one() {
    bad_version_fails 'exit 7' restart.attempts=0 update.progress_deadline=0s
    deploy web 'note fixed; idle' group.count=3
    eventually noted 3 fixed
    runs web 3
}

test_kill_timeout_beyond_the_progress_deadline_is_refused() {
    refused EINVAL submit web idle task.kill_timeout=20s update.healthy_deadline=5s \
        update.progress_deadline=10s
    mentions web/error kill_timeout progress_deadline
}

test_a_newer_version_cancels_a_wait() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    submit web idle env.RELEASE=v2
    refused ECANCELED unparked
}

test_a_pause_cancels_a_wait() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    touch web/paused
    refused ECANCELED unparked
}

test_removal_cancels_a_wait() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    rm -r web
    refused ECANCELED unparked
}

test_scaling_does_not_cancel_a_wait() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    echo 2 >web/count
    echo 0 >web/count
    unparked >"$WORK/outcome"
    word_is "$WORK/outcome" healthy
}

test_ctrl_c_ends_a_wait() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    kill -INT "$(cat "$WORK/parked.pid")"
    eventually holds "$WORK/parked.status" 130
    health_is web progressing
}
