# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Job types, and batch runs: gradual ones, their limits, and slots that never run twice.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

readonly VISITING='note "visit $NOMAD_ALLOC_INDEX"; [ ! -e "$OUT/down.$NOMAD_ALLOC_INDEX" ]'
readonly GATED='note "begin $NOMAD_ALLOC_INDEX"; gate "$NOMAD_ALLOC_INDEX"
note "end $NOMAD_ALLOC_INDEX"'

test_without_update_all_slots_start_at_once() {
    submit b "$WORKING" job.type=batch group.count=3 env.RELEASE=v0
    eventually noted 3 begin
    health_is b progressing
    open_gate v0
    settle b
    health_is b complete
    word_is b/status complete
    word_is b/allocs/main.2/status complete
    noted 3 end
    runs b 0
}

test_a_failed_slot_is_restarted_by_its_policy_and_the_others_go_on() {
    touch "$OUT/down.0"
    submit b "$VISITING" job.type=batch group.count=2 restart.attempts=2 reschedule.attempts=0
    refused ECANCELED settle b
    health_is b failed
    word_is b/status failed
    noted 3 'visit 0'
    noted 1 'visit 1'
    refused ECANCELED cat b/versions/0/wait
}

test_a_system_job_runs_once_on_the_node_and_takes_0_or_1() {
    deploy agent "$SERVING" job.type=system env.RELEASE=v0
    prints "main.$(node_name)" ls agent/allocs/
    prints "$(task_pid agent "main.$(node_name)")" job_pids agent
    refused ERANGE put agent/count 2
    echo 0 >agent/count
    settle agent
    runs agent 0
    echo 1 >agent/count
    serves agent v0
}

test_a_system_job_rolls_to_a_new_version() {
    deploy agent "$SERVING" job.type=system env.RELEASE=v0
    deploy agent "$SERVING" job.type=system env.RELEASE=v1
    serves agent v1
    word_is agent/versions/1/wait healthy
}

test_a_sysbatch_job_runs_once_on_the_node() {
    deploy sweep 'note swept' job.type=sysbatch
    health_is sweep complete
    word_is "sweep/allocs/main.$(node_name)/status" complete
    refused ERANGE put sweep/count 2
    daemon_restart
    throughout 300 noted 1 swept
    echo rerun >sweep/ctl
    settle sweep
    noted 2 swept
}

test_a_failed_sysbatch_job_waits_for_retry() {
    touch "$OUT/down.0"
    submit sweep "$VISITING" job.type=sysbatch restart.attempts=0 update.max_parallel=1
    refused ECANCELED settle sweep
    rm "$OUT/down.0"
    echo retry >sweep/ctl
    settle sweep
    noted 2 visit
}

test_a_job_keeps_its_type() {
    deploy web idle
    refused EINVAL submit web idle job.type=batch
    mentions web/error type
}

test_a_gradual_batch_keeps_its_stagger_on_the_first_run() {
    deploy b 'note "$NOMAD_ALLOC_INDEX $(now_ms)"; sleep 0.1; note "$NOMAD_ALLOC_INDEX $(now_ms)"' \
        job.type=batch group.count=4 update.max_parallel=1 update.stagger=400ms
    prints '0 0 1 1 2 2 3 3' paste -s -d ' ' <(notes | cut -d ' ' -f 1)
    prints '' awk 'NR > 1 && NR % 2 && $2 - ended < 400; { ended = $2 }' "$OUT/notes"
}

test_the_stagger_holds_across_a_restart_of_the_daemon() {
    submit b "$VISITING" job.type=batch group.count=2 update.max_parallel=1 update.stagger=1h
    eventually mentions b/deployment/status '1 of 2 complete'
    daemon_kill
    daemon_start
    throughout 500 noted 1 visit
    health_is b progressing
}

test_max_parallel_bounds_the_slots_that_run_at_once() {
    submit b "$GATED" job.type=batch group.count=4 update.max_parallel=2
    eventually noted 2 begin
    throughout 300 noted 2 begin
    open_gate 1
    eventually noted 1 'begin 2'
    throughout 300 noted 3 begin
}

test_a_gradual_batch_stops_at_the_first_failure_and_retry_goes_on_from_there() {
    touch "$OUT/down.1"
    submit b "$VISITING" job.type=batch group.count=4 update.max_parallel=1 restart.attempts=0
    refused ECANCELED settle b
    mentions b/deployment/status '^failed$' 'failed at main\.1' 'retry'
    daemon_restart
    throughout 300 noted_in_order 'visit 0' 'visit 1'
    echo retry >b/ctl
    refused ECANCELED settle b
    rm "$OUT/down.1"
    echo retry >b/ctl
    settle b
    noted_in_order 'visit 0' 'visit 1' 'visit 1' 'visit 1' 'visit 2' 'visit 3'
    word_is b/versions/0/wait complete
    refused EINVAL put b/ctl retry
}

test_after_a_failure_what_runs_may_finish_and_nothing_starts() {
    submit b "$GATED"'; [ "$NOMAD_ALLOC_INDEX" != 0 ]' job.type=batch group.count=3 \
        update.max_parallel=2 restart.attempts=0
    eventually noted 2 begin
    open_gate 0
    eventually word_is b/allocs/main.0/status failed
    health_is b progressing
    open_gate 1
    refused ECANCELED settle b
    word_is b/allocs/main.1/status complete
    noted 2 begin
}

test_fail_starts_no_further_slot() {
    submit b "$GATED" job.type=batch group.count=2 update.max_parallel=1
    eventually noted 1 begin
    echo fail >b/ctl
    open_gate 0
    await b failed
    eventually runs b 0
    throughout 300 noted 1 begin
}

test_under_distinct_hosts_a_host_that_completed_a_slot_still_counts() {
    submit b "$VISITING" job.type=batch group.count=2 update.max_parallel=1 \
        'group+=constraint { distinct_hosts = true }'
    eventually mentions b/deployment/status '^blocked$' '1 of 2 complete' distinct_hosts
    noted_in_order 'visit 0'
}

test_max_run_duration_fails_a_slot_that_hangs() {
    local began
    began=$(now_ms)
    submit b 'note begin; idle' job.type=batch group.max_run_duration=1s
    refused ECANCELED settle b
    test $(($(now_ms) - began)) -ge 1000
    mentions b/deployment/status '^failed$' max_run_duration
    runs b 0
    noted 1 begin
}

test_max_run_duration_holds_across_a_crash_of_the_daemon() {
    submit b 'note begin; idle' job.type=batch group.max_run_duration=2s reschedule.attempts=0
    eventually noted 1 begin
    daemon_kill
    daemon_start
    refused ECANCELED settle b
    runs b 0
    noted 1 begin
}

test_a_completed_slot_does_not_run_again_whatever_is_restarted_or_scaled() {
    deploy b "$VISITING" job.type=batch group.count=2
    daemon_restart
    daemon_kill
    daemon_start
    deploy b "$VISITING" job.type=batch group.count=2 task.kill_timeout=9s
    echo 0 >b/count
    settle b
    echo 2 >b/count
    touch b/paused
    rm b/paused
    settle b
    health_is b complete
    throughout 500 noted 2 visit
}

test_a_slot_that_completes_while_the_daemon_is_dead_does_not_run_again() {
    submit b "$GATED" job.type=batch group.count=2 update.max_parallel=1
    eventually noted 1 begin
    daemon_kill
    open_gate 0
    open_gate 1
    eventually runs b 0
    daemon_start
    settle b
    noted_in_order 'begin 0' 'end 0' 'begin 1' 'end 1'
}

test_each_slot_runs_once_while_the_daemon_is_killed_again_and_again() {
    submit b "$VISITING" job.type=batch group.count=24 update.max_parallel=2 update.stagger=50ms
    local slot
    for slot in 1 5 9 13 17; do
        eventually grep -x "visit $slot" "$OUT/notes"
        daemon_kill
        daemon_start
    done
    settle b
    prints "$(seq -f 'visit %g' 0 23)" sort -k 2n "$OUT/notes"
}

test_a_scale_runs_only_the_added_slots() {
    deploy b "$VISITING" job.type=batch
    echo 2 >b/count
    settle b
    noted_in_order 'visit 0' 'visit 1'
}

test_rerun_runs_every_slot_again_once_the_run_has_ended() {
    submit b "$WORKING" job.type=batch group.count=2 env.RELEASE=v0
    refused EINVAL put b/ctl rerun
    open_gate v0
    settle b
    echo rerun >b/ctl
    settle b
    noted 4 end
    holds b/version 0
}
