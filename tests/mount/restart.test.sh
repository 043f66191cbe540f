# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Tasks that end by themselves, and the verbs of `ctl`.

# gap_is_at_least MILLISECONDS PATTERN: between the times that end the first two such notes.
gap_is_at_least() {
    local lines
    mapfile -t lines < <(notes "$2")
    test $((${lines[1]##* } - ${lines[0]##* })) -ge "$1"
}

test_a_killed_task_restarts_in_its_alloc_after_the_delay() {
    deploy web 'note "start $NOMAD_ALLOC_ID $(now_ms)"; idle' restart.delay=1s
    eventually noted 1 start
    local id
    id=$(alloc_id web main.0)
    echo "start of the delay $(now_ms)" >"$OUT/notes"
    kill -KILL "$(task_pid web main.0)"
    eventually noted 1 "start $id"
    gap_is_at_least 1000 start
    await web healthy
    mentions web/allocs/main.0/events 'was killed by SIGKILL'
}

test_a_service_that_exits_with_zero_uses_up_its_attempts() {
    submit web 'note start' restart.attempts=2
    eventually word_is web/allocs/main.0/status failed
    noted 3 start
}

test_mode_delay_goes_on_after_the_interval() {
    submit web 'note "start $NOMAD_ALLOC_ID"; exit 1' restart.attempts=1 restart.interval=5s \
        restart.mode=delay
    eventually noted 4 start
    prints_lines 1 sort -u "$OUT/notes"
}

test_a_failed_alloc_is_rescheduled_after_the_delay() {
    deploy web '
        if [ -e "$OUT/gate.crash" ]; then note "new $(now_ms)"; idle; fi
        note ready; gate crash; echo "out of luck" >&2; note "old $(now_ms)"; exit 3' \
        restart.attempts=0 reschedule.delay=5s reschedule.delay_function=constant
    eventually noted 1 ready
    local failed
    failed=$(alloc_id web main.0)
    open_gate crash
    await web degraded
    mentions web/deployment/status 'code 3'

    eventually noted 1 new
    gap_is_at_least 5000 'old|new'
    await web healthy
    test "$(alloc_id web main.0)" != "$failed"
    prints "$failed" alloc_id web main.0.previous
    holds web/allocs/main.0.previous/stderr 'out of luck'
}

test_a_failing_task_takes_its_siblings_with_it() {
    deploy web 'gate crash; exit 1' restart.attempts=0 "group+=$(task_block proxy idle)"
    open_gate crash
    eventually word_is web/allocs/main.0/status failed
    eventually runs web 0
}

test_a_missing_program_is_named() {
    submit web idle config.command=/no/such/program restart.attempts=0
    eventually word_is web/allocs/main.0/status failed
    mentions web/allocs/main.0/events 'command not found'
    mentions web/allocs/main.0/stderr /no/such/program
}

test_ctl_restart_replaces_every_process_and_uses_no_attempt() {
    deploy web 'note start; idle' group.count=3 restart.attempts=0
    eventually noted 3 start
    local old pid
    old=$(job_pids web)
    echo restart >web/ctl
    eventually noted 6 start
    await web healthy
    runs web 3
    for pid in $old; do
        not is_alive "$pid"
    done
    holds web/version 0
}

test_ctl_restart_goes_one_alloc_at_a_time() {
    deploy web 'trap "note stop; gate stop; exit" INT; note start; serve' group.count=3 \
        task.kill_timeout=30s
    eventually noted 3 start
    echo restart >web/ctl
    eventually noted 1 stop
    throughout 700 noted 1 stop
    open_gate stop
    eventually noted 6 start
}

test_ctl_signal_reaches_every_task_once() {
    deploy web 'trap "note hup $NOMAD_ALLOC_INDEX" HUP; note ready; serve' group.count=2
    eventually noted 2 ready
    echo 'signal SIGHUP' >web/ctl
    eventually noted 1 'hup 0'
    eventually noted 1 'hup 1'

    daemon_kill
    daemon_start
    throughout 500 noted 2 hup
    noted 2 ready
}

test_ctl_lists_its_verbs_and_refuses_others() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    mentions web/ctl '^#.*restart' '^#.*signal'
    not grep -v '^#' web/ctl
    refused EINVAL put web/ctl restrat
    mentions web/error restart
    refused EINVAL put web/ctl signal
    refused EINVAL put web/ctl 'signal SIGNOPE'
    mentions web/error SIGNOPE
    prints "$pid" job_pids web
}

# space_is_awaited NAME FILLER...: by two tasks, of which one has a template, until the ballast goes.
space_is_awaited() {
    local job once=(job.type=batch restart.attempts=0 reschedule.attempts=0)
    refused ENOSPC "${@:2}"
    submit "$1" "note $1" "${once[@]}"
    submit "$1-rendered" "note $1" "${once[@]}" \
        'task+=template {' 'task+=data = "text"' 'task+=destination = "local/file"' 'task+=}'
    for job in "$1"{,-rendered}; do
        eventually mentions "$job/deployment/status" 'waiting for space: .*No space left'
        word_is "$job/allocs/main.0/status" pending
    done

    rm "$STATE"/allocs/ballast*
    for job in "$1"{,-rendered}; do
        settle "$job"
        mentions "$job/allocs/main.0/events" 'started: pid [0-9]+, attempt 1$'
    done
    noted 2 "$1"
}

test_a_task_waits_for_space_on_the_disk_and_uses_no_restart() {
    needs_namespace
    mount -t tmpfs -o size=256k,nr_inodes=256,mode=711 none "$STATE/allocs"
    space_is_awaited blocks cp /dev/zero "$STATE/allocs/ballast"
    space_is_awaited inodes touch "$STATE"/allocs/ballast{1..256}
    umount -l "$STATE/allocs"
}
