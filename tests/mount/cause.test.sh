# shellcheck shell=bash
# shellcheck disable=SC2016 # Scripts are expanded by their tasks.
# deployment/cause, for tasks that end. What it says of checks is in checks.test.sh.

readonly REVERTS=(update.auto_revert=true update.min_healthy_time=1h update.healthy_deadline=2h
    update.progress_deadline=3h restart.interval=24h)

test_an_exit_code_outlasts_a_revert() {
    deploy web idle update.auto_revert=true
    submit web 'exit 3' "${REVERTS[@]}" restart.delay=1h
    eventually mentions web/deployment/status 'exited with code 3; restart in'
    prints_lines 1 grep 'code 3' web/deployment/cause
    echo fail >web/ctl
    eventually prints 1 jq .counts.healthy web/deployment/status.json
    mentions web/deployment/cause 'task app .*exited with code 3$'

    # Here the attempt that is stopped is not the one that failed.
    submit web 'mkdir once && exit 4; note again; idle' "${REVERTS[@]}"
    eventually noted 1 again
    echo fail >web/ctl
    eventually prints '0 1' jq -r '"\(.version) \(.counts.healthy)"' web/deployment/status.json
    mentions web/deployment/cause 'task app .*exited with code 4$'
}

test_stdout_stands_in_for_an_empty_stderr() {
    local once=(job.type=batch restart.attempts=0 reschedule.attempts=0) job
    submit out 'echo FATAL no database; exit 3' "${once[@]}"
    submit both 'echo chatter; echo complaint >&2; exit 3' "${once[@]}"
    submit mute 'exit 3' "${once[@]}"
    for job in out both mute; do
        await $job failed
    done
    mentions out/deployment/cause '/stderr is empty$' '/stdout ends with:$' '^  FATAL no database$'
    mentions both/deployment/cause '^  complaint$'
    not grep -E 'stdout|chatter' both/deployment/cause
    mentions mute/deployment/cause '/stderr is empty$' '/stdout is empty$'
}

test_a_service_that_quits_is_told_to_stay_in_the_foreground() {
    local waits=(restart.delay=1h restart.interval=24h)
    submit quits true "${waits[@]}"
    submit crashes false "${waits[@]}"
    eventually mentions quits/deployment/cause 'exited with code 0' 'must stay in the foreground'
    eventually mentions crashes/deployment/cause 'exited with code 1'
    not grep foreground crashes/deployment/cause
}
