# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# The three on_pause modes on every job type, with real process trees.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# Three processes tick until the gate `end` opens: the task, a child, and an orphan in a session of
# its own.
readonly TICKING='
tick() { until [ -e "$OUT/gate.end" ]; do note "tick $1"; sleep 0.05; done; }
[ $# -eq 0 ] || { tick "$1"; exit; }
note begin
(setsid sh "$0" orphan &)
tick child &
tick main'

# ticking TYPE [SETTING...]: the job j, with all three processes at work.
ticking() {
    submit j "$TICKING" "job.type=$1" task.kill_signal=SIGTERM "${@:2}"
    all_tick
}

all_tick() {
    local skipped who
    skipped=$(wc -l <"$OUT/notes")
    for who in main child orphan; do
        eventually awk "NR > $skipped && /tick $who/ { seen = 1 } END { exit !seen }" "$OUT/notes"
    done
}

stands_still() {
    throughout 400 prints "$(wc -l "$OUT/notes")" wc -l "$OUT/notes"
}

pause() {
    touch j/paused
    reach j/deployment/wait.paused
    word_is j/status paused
}

main_pid() {
    cat j/allocs/main.*/tasks/app/pid
}

# stops TYPE [SETTING...]
stops() {
    ticking "$@"
    pause
    runs j 0
    rm j/paused
    all_tick
    noted 2 begin
}

# freezes TYPE [SETTING...]
freezes() {
    ticking "$@"
    local pid
    pid=$(main_pid)
    pause
    stands_still
    is_alive "$pid"
    rm j/paused
    all_tick
    prints "$pid" main_pid
    noted 1 begin
}

# finishes TYPE
finishes() {
    ticking "$1" job.on_pause=finish
    touch j/paused
    park j/deployment/wait.paused
    health_is j pausing
    all_tick
    open_gate end
    unparked >/dev/null
    runs j 0
    throughout 400 noted 1 begin
}

test_a_service_stops_by_default() { stops service; }
test_a_system_job_stops_by_default() { stops system; }
test_a_batch_job_can_stop() { stops batch job.on_pause=stop; }
test_a_sysbatch_job_can_stop() { stops sysbatch job.on_pause=stop; }

test_a_batch_job_freezes_by_default() { freezes batch; }
test_a_sysbatch_job_freezes_by_default() { freezes sysbatch; }
test_a_service_can_freeze() { freezes service job.on_pause=freeze; }
test_a_system_job_can_freeze() { freezes system job.on_pause=freeze; }

test_a_batch_job_can_finish() { finishes batch; }
test_a_sysbatch_job_can_finish() { finishes sysbatch; }
test_a_service_can_finish() { finishes service; }
test_a_system_job_can_finish() { finishes system; }

test_paused_comes_only_once_a_slow_task_has_ended() {
    deploy j 'trap "note stopping; gate stop; exit" INT; note ready; serve' task.kill_timeout=1m
    eventually noted 1 ready
    touch j/paused
    eventually noted 1 stopping
    park j/deployment/wait.paused
    health_is j pausing
    open_gate stop
    unparked >/dev/null
    runs j 0
}

test_a_paused_service_keeps_its_count_and_history_across_restarts() {
    deploy j "$SERVING" env.RELEASE=v0
    deploy j "$SERVING" env.RELEASE=v1
    echo 3 >j/count
    echo 'database upgrade' >j/paused
    daemon_kill
    daemon_start
    reach j/deployment/wait.paused
    daemon_restart
    throughout 300 runs j 0
    mentions j/deployment/status '^paused$' 'database upgrade'
    rm j/paused
    settle j
    serves j 'v1 v1 v1'
    holds j/version 1
    mentions j/events 'registered version 0' 'from 1 to 3' paused resumed
}

test_a_frozen_tree_stays_frozen_across_restarts_and_then_goes_on() {
    ticking batch
    pause
    daemon_stop
    stands_still
    daemon_start
    daemon_kill
    daemon_start
    stands_still
    health_is j paused
    rm j/paused
    all_tick
    open_gate end
    settle j
    noted 1 begin
}

test_a_frozen_job_can_be_removed() {
    ticking batch
    pause
    rm -r j
    reach ../removed/j/wait
    runs j 0
}

test_a_frozen_job_can_be_scaled_to_0() {
    ticking batch
    pause
    echo 0 >j/count
    eventually runs j 0
}

test_finish_starts_no_further_slot_until_the_resume() {
    submit j "$WORKING" job.type=batch job.on_pause=finish group.count=2 update.max_parallel=1 \
        env.RELEASE=v0
    eventually noted 1 begin
    touch j/paused
    open_gate v0
    reach j/deployment/wait.paused
    throughout 300 noted_in_order 'begin v0' 'end v0'
    rm j/paused
    settle j
    noted 2 end
}

test_finish_freezes_a_sidecar_that_is_left_alone_and_runs_poststop() {
    submit j 'note main; gate main' job.type=batch job.on_pause=finish \
        "group+=$(task_block pre 'note pre; gate pre' 'task+=lifecycle { hook = "prestart" }')" \
        "group+=$(task_block side idle $'task+=lifecycle {\nhook = "prestart"\nsidecar = true\n}')" \
        "group+=$(task_block post 'note post' 'task+=lifecycle { hook = "poststop" }')"
    eventually noted 1 pre
    local sidecar
    eventually task_pid j main.0 side
    sidecar=$(task_pid j main.0 side)
    touch j/paused
    open_gate pre
    reach j/deployment/wait.paused
    word_is j/allocs/main.0/tasks/side/status frozen
    noted_in_order pre
    rm j/paused
    eventually noted 1 main
    prints "$sidecar" task_pid j main.0 side
    touch j/paused
    open_gate main
    reach j/deployment/wait.paused
    noted_in_order pre main post
    word_is j/allocs/main.0/status complete
}

test_a_stopped_batch_runs_only_its_unfinished_slots_again() {
    open_gate 0
    submit j 'note "begin $NOMAD_ALLOC_INDEX"; gate "$NOMAD_ALLOC_INDEX"' job.type=batch \
        job.on_pause=stop group.count=2 update.max_parallel=1
    eventually noted 1 'begin 1'
    pause
    open_gate 1
    rm j/paused
    settle j
    noted_in_order 'begin 0' 'begin 1' 'begin 1'
}

test_a_new_spec_is_accepted_and_does_not_start() {
    deploy j "$SERVING" env.RELEASE=v0
    pause
    submit j "$SERVING" env.RELEASE=v1
    holds j/version 1
    refused ECANCELED reach j/versions/1/wait
    refused EINVAL put j/ctl restart
    throughout 400 runs j 0
    rm j/paused
    reach j/versions/1/wait
    serves j v1
}

test_max_run_duration_stands_still_while_frozen() {
    ticking batch group.max_run_duration=4s reschedule.attempts=0
    pause
    throughout 4000 health_is j paused
    open_gate end
    rm j/paused
    settle j
    noted 1 begin
}

test_a_rollouts_deadlines_stand_still() {
    submit j "$SERVING" job.on_pause=freeze update.min_healthy_time=1s update.healthy_deadline=3s \
        update.progress_deadline=4s task.kill_timeout=1s
    eventually noted 1 start
    pause
    throughout 4000 health_is j paused
    rm j/paused
    settle j
    noted 1 start
}

test_a_pause_does_not_get_round_a_promotion() {
    deploy j "$SERVING" env.RELEASE=v0
    submit j "$SERVING" env.RELEASE=v1 update.canary=1
    reach j/deployment/wait.awaiting-promotion
    pause
    rm j/paused
    await j awaiting-promotion
    serves j 'v0 v1'
}
