# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# One batch run at a time: what a new version does to a run that has begun.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# train RELEASE [SETTING...]
train() {
    submit train "$WORKING" job.type=batch "env.RELEASE=$1" "${@:2}"
}

# begun [SETTING...]: v0 is at work.
begun() {
    train v0 "$@"
    eventually noted 1 'begin v0'
}

test_a_new_version_waits_for_the_run_and_leaves_it_untouched() {
    begun
    local pid
    pid=$(task_pid train main.0)
    train v1
    mentions train/deployment/status '^waiting$' 'version 1 .* version 0'
    park train/versions/1/wait
    prints "$pid" task_pid train main.0
    open_gate v0
    open_gate v1
    unparked >"$WORK/outcome"
    word_is "$WORK/outcome" complete
    word_is train/versions/0/wait complete
    noted_in_order 'begin v0' 'end v0' 'begin v1' 'end v1'
}

test_versions_in_between_are_skipped() {
    begun
    train v1
    park train/versions/1/wait
    train v2
    refused ECANCELED unparked
    open_gate v0
    open_gate v2
    settle train
    noted_in_order 'begin v0' 'end v0' 'begin v2' 'end v2'
    refused ECANCELED cat train/versions/1/wait
}

test_the_begun_run_ends_whole_with_its_own_count() {
    begun group.count=2 update.max_parallel=1
    train v1 group.count=1
    open_gate v1
    open_gate v0
    settle train
    noted_in_order 'begin v0' 'end v0' 'begin v0' 'end v0' 'begin v1' 'end v1'
}

test_the_new_version_also_follows_a_run_that_fails() {
    begun restart.attempts=0 reschedule.attempts=0
    train v1
    open_gate v1
    kill -INT "$(task_pid train main.0)"
    settle train
    noted_in_order 'begin v0' 'stopped v0' 'begin v1' 'end v1'
    refused ECANCELED cat train/versions/0/wait
}

test_a_version_goes_on_waiting_across_a_crash_of_the_daemon() {
    begun
    train v1
    open_gate v1
    daemon_kill
    daemon_start
    throughout 300 health_is train waiting
    daemon_kill
    open_gate v0
    eventually runs train 0
    daemon_start
    settle train
    noted_in_order 'begin v0' 'end v0' 'begin v1' 'end v1'
}

test_a_change_in_place_starts_no_run() {
    begun
    train v0 job.priority=70
    health_is train progressing
    open_gate v0
    word_is train/versions/1/wait complete
    word_is train/versions/0/wait complete
    throughout 300 noted_in_order 'begin v0' 'end v0'
}

test_supersede_stops_the_older_run_first() {
    begun
    refused EINVAL put train/ctl supersede
    train v1
    open_gate v1
    echo supersede >train/ctl
    settle train
    noted_in_order 'begin v0' 'stopped v0' 'begin v1' 'end v1'
    refused ECANCELED cat train/versions/0/wait
}

test_on_new_version_supersede_waits_for_a_run_that_is_slow_to_stop() {
    submit train 'trap "note stopping; gate stop; note stopped; exit" INT; note ready; serve' \
        job.type=batch task.kill_timeout=1m
    eventually noted 1 ready
    submit train 'note new' job.type=batch job.on_new_version=supersede
    eventually noted 1 stopping
    throughout 300 health_is train waiting
    open_gate stop
    settle train
    noted_in_order ready stopping stopped new
}

test_shutdown_delay_ends_when_the_task_does() {
    begun group.shutdown_delay=1h
    train v1 job.on_new_version=supersede
    open_gate v1
    throughout 300 noted_in_order 'begin v0'
    open_gate v0
    settle train
    noted_in_order 'begin v0' 'end v0' 'begin v1' 'end v1'
}

test_a_revert_withdraws_the_version_that_waits() {
    begun
    train v1
    echo revert 0 >train/ctl
    open_gate v0
    open_gate v1
    word_is train/versions/0/wait complete
    refused ECANCELED reach train/versions/1/wait
    throughout 300 noted_in_order 'begin v0' 'end v0'
}

test_a_run_that_has_not_begun_is_not_waited_for() {
    train v0 resources.memory=2000000
    await train blocked
    open_gate v1
    train v1
    settle train
    noted_in_order 'begin v1' 'end v1'
}
