# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# What tasks print.

# Numbered JSON lines of 100 bytes, so that 10,000 come close to a log file of 1 MB.
readonly LINE_FORMAT='{"n":%093.0f}'

lines() {
    seq -f "$LINE_FORMAT" "$1" "$2"
}

test_each_task_has_two_streams() {
    deploy web 'echo out; echo err >&2; idle' "group+=$(task_block proxy 'echo proxied; idle')"
    eventually holds web/allocs/main.0/tasks/app/stdout out
    eventually holds web/allocs/main.0/tasks/app/stderr err
    eventually holds web/allocs/main.0/tasks/proxy/stdout proxied
    holds web/allocs/main.0/stdout out
    holds web/allocs/main.0/stderr err
    prints 4 stat -L -c %s web/allocs/main.0/stdout
}

test_output_is_complete_when_the_exit_is_reported() {
    submit web "seq -f '$LINE_FORMAT' 1 30000; printf 'last words'; exit 1" restart.attempts=0
    eventually word_is web/allocs/main.0/status failed
    cmp web/allocs/main.0/stdout <(lines 1 30000 && printf 'last words')
}

test_output_goes_on_across_restarts() {
    submit web 'echo attempt; exit 1' restart.attempts=2
    eventually word_is web/allocs/main.0/status failed
    holds web/allocs/main.0/stdout $'attempt\nattempt\nattempt'
}

test_rotation_keeps_the_newest_lines_whole() {
    deploy web "seq -f '$LINE_FORMAT' 1 60000; idle" logs.max_files=2 logs.max_file_size=1
    eventually prints "$(lines 60000 60000)" tail -n 1 web/allocs/main.0/stdout
    cat web/allocs/main.0/stdout >"$WORK/retained"

    local n_lines
    n_lines=$(wc -l <"$WORK/retained")
    test "$n_lines" -ge 9000
    test "$n_lines" -le 21000
    cmp "$WORK/retained" <(lines $((60001 - n_lines)) 60000)
}

test_tail_follows_across_rotation() {
    deploy web "for burst in 0 1 2 3 4 5; do
            gate \$burst
            seq -f '$LINE_FORMAT' \$((burst * 8000 + 1)) \$((burst * 8000 + 8000))
        done; idle" logs.max_files=2 logs.max_file_size=1
    tail -s 0.05 -n +1 -f web/allocs/main.0/stdout >"$WORK/followed" 2>&1 &
    local burst
    for burst in 0 1 2 3 4 5; do
        open_gate $burst
        lines 1 $((burst * 8000 + 8000)) >"$WORK/expected"
        eventually cmp "$WORK/followed" "$WORK/expected"
    done
}

test_output_is_kept_while_there_is_no_daemon() {
    deploy web "gate print; seq -f '$LINE_FORMAT' 1 5000; note printed; idle"
    daemon_kill
    open_gate print
    eventually noted 1 printed
    daemon_start
    lines 1 5000 >"$WORK/expected"
    eventually cmp web/allocs/main.0/stdout "$WORK/expected"
}

test_tail_follows_events() {
    deploy web idle
    tail -s 0.05 -n +1 -f web/events >"$WORK/followed" 2>&1 &
    eventually test -s "$WORK/followed"
    echo 'disk swap' >web/paused
    await web paused
    eventually cmp "$WORK/followed" web/events
    mentions "$WORK/followed" pause
}
