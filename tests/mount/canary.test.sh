# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Canaries, blue/green, and the ways back from a bad version.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# Runs once the gate of its release is open, and until then fails the rollout at once.
readonly FRAGILE='[ -e "$OUT/gate.$RELEASE" ] || exit 7; idle'
readonly IMPATIENT=(restart.attempts=0 update.progress_deadline=0s update.min_healthy_time=1s)

# canaries N [SETTING...]: three allocs of v0, and beside them N healthy canaries of v1.
canaries() {
    deploy web "$SERVING" group.count=3 env.RELEASE=v0
    submit web "$SERVING" group.count=3 env.RELEASE=v1 "update.canary=$1" "${@:2}"
    reach web/deployment/wait.awaiting-promotion
}

# v0_then_bad_v1 [SETTING...]
v0_then_bad_v1() {
    open_gate v0
    deploy web "$FRAGILE" group.count=2 env.RELEASE=v0
    submit web "$FRAGILE" group.count=2 env.RELEASE=v1 "${IMPATIENT[@]}" "$@"
    refused ECANCELED reach web/versions/1/wait
}

test_canaries_run_beside_the_old_allocs_until_they_are_promoted() {
    canaries 1
    word_is "$WORK/reached" awaiting-promotion
    serves web 'v0 v0 v0 v1'
    park web/versions/1/wait
    echo promote >web/ctl
    unparked >/dev/null
    settle web
    serves web 'v1 v1 v1'
    eventually noted 3 'start v1'
    refused EINVAL put web/ctl promote
}

test_no_deadline_runs_while_canaries_await_promotion() {
    canaries 1 update.healthy_deadline=2s update.progress_deadline=3s task.kill_timeout=1s \
        update.max_parallel=3
    not grep deadline "$WORK/reached"
    throughout 3300 health_is web awaiting-promotion
    echo promote >web/ctl
    settle web
}

test_a_first_version_has_no_canaries() {
    submit web idle group.count=2 update.canary=1
    reach web/deployment/wait.awaiting-promotion
    word_is "$WORK/reached" healthy
    runs web 2
}

test_canaries_that_are_not_healthy_yet_cannot_be_promoted() {
    deploy web "$SERVING" env.RELEASE=v0
    submit web "$SERVING" env.RELEASE=v1 update.canary=1 update.min_healthy_time=4m
    serves web 'v0 v1'
    refused EINVAL put web/ctl promote
    mentions web/error '0 of 1 canaries'
}

test_blue_green_starts_nothing_after_the_promotion() {
    canaries 3
    serves web 'v0 v0 v0 v1 v1 v1'
    echo promote >web/ctl
    settle web
    prints 'v1 v1 v1' releases web
    eventually noted 3 'start v1'
}

test_auto_promote_needs_no_verb() {
    canaries 1 update.auto_promote=true
    word_is "$WORK/reached" healthy
    serves web 'v1 v1 v1'
}

test_groups_are_promoted_one_at_a_time() {
    deploy web "$SERVING" env.RELEASE=v0 "job+=$(group_block db "$SERVING" env.RELEASE=db0)"
    submit web "$SERVING" env.RELEASE=v1 update.canary=1 \
        "job+=$(group_block db "$SERVING" env.RELEASE=db1)"
    reach web/deployment/wait.awaiting-promotion
    refused EINVAL put web/ctl 'promote cache'
    echo promote db >web/ctl
    serves web 'db1 v0 v1'
    health_is web awaiting-promotion
    echo promote main >web/ctl
    settle web
    serves web 'db1 v1'
}

test_a_verdict_on_another_version_is_stale() {
    canaries 1
    submit web "$SERVING" group.count=3 env.RELEASE=v2 update.canary=1
    reach web/deployment/wait.awaiting-promotion
    refused ESTALE put web/ctl 'promote --version 1'
    refused ESTALE put web/ctl 'fail --version 1'
    refused EINVAL put web/ctl 'promote --version two'
    refused ECANCELED cat web/versions/1/wait
    serves web 'v0 v0 v0 v2'
    echo promote --version 2 >web/ctl
    settle web
    serves web 'v2 v2 v2'
}

test_fail_stops_the_canaries_and_leaves_the_rest() {
    canaries 2
    echo fail --version 1 >web/ctl
    refused ECANCELED reach web/versions/1/wait
    health_is web failed
    serves web 'v0 v0 v0'
    noted 3 'start v0'
}

test_canaries_and_their_promotion_survive_a_crash_of_the_daemon() {
    canaries 1
    serves web 'v0 v0 v0 v1'
    local pids
    pids=$(job_pids web)
    daemon_kill
    daemon_start
    await web awaiting-promotion
    prints "$pids" job_pids web
    echo promote >web/ctl
    daemon_kill
    daemon_start
    settle web
    serves web 'v1 v1 v1'
}

test_a_system_job_has_canaries_too() {
    deploy agent "$SERVING" job.type=system env.RELEASE=v0
    submit agent "$SERVING" job.type=system env.RELEASE=v1 update.canary=100
    reach agent/deployment/wait.awaiting-promotion
    word_is "$WORK/reached" awaiting-promotion
    serves agent v1
    echo promote >agent/ctl
    settle agent
    eventually noted 1 'start v1'
}

test_a_bad_canary_costs_no_old_alloc() {
    v0_then_bad_v1 update.canary=1
    health_is web failed
    serves web 'v0 v0'
    not grep 'stopping main' web/events
}

test_auto_revert_restores_the_stable_version_and_leaves_spec_alone() {
    v0_then_bad_v1 update.auto_revert=true
    await web reverted
    serves web 'v0 v0'
    refused ECANCELED settle web
    cmp "$WORK/web.hcl" web/spec
    holds web/version 1
    daemon_restart
    health_is web reverted
}

test_retry_rolls_a_failed_version_out_again() {
    v0_then_bad_v1
    health_is web failed
    open_gate v1
    echo retry >web/ctl
    reach web/versions/1/wait
    serves web 'v1 v1'
}

test_retry_after_an_automatic_revert_tries_the_failed_version() {
    v0_then_bad_v1 update.auto_revert=true
    serves web 'v0 v0'
    open_gate v1
    echo retry >web/ctl
    settle web
    serves web 'v1 v1'
}

test_retry_skips_a_back_off() {
    open_gate v0
    deploy web "$FRAGILE" env.RELEASE=v0 restart.attempts=0 reschedule.delay=1h
    refused EINVAL put web/ctl retry
    kill -KILL "$(task_pid web main.0)"
    eventually mentions web/deployment/status '^degraded$' 'next alloc in'
    echo retry >web/ctl
    settle web
    serves web v0
}

test_a_revert_by_hand_skips_canaries_and_holds_until_spec_changes() {
    deploy web "$SERVING" env.RELEASE=v0 update.canary=1
    deploy web "$SERVING" env.RELEASE=v1
    echo 2 >web/count
    refused EINVAL put web/ctl 'revert 7'
    echo revert 0 >web/ctl
    serves web 'v0 v0'
    submit web "$SERVING" env.RELEASE=v1
    daemon_restart
    health_is web reverted
    deploy web "$SERVING" env.RELEASE=v2
    serves web 'v2 v2'
}
