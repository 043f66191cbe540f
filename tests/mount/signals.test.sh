# shellcheck shell=bash disable=SC2016 # The inner shell expands its own command.
# Signals to a process that waits.

still_waits() {
    throughout 300 test ! -e "$WORK/parked.status"
}

test_a_child_that_ends_does_not_end_a_wait() {
    deploy web idle
    bash -c 'sleep 600 & echo $! >"$1/child"; x=$(<web/deployment/wait.paused); echo "$x"' \
        - "$WORK" >"$WORK/outcome" 2>&1 &
    local shell=$!
    eventually test -s "$WORK/child"
    throughout 200 is_alive $shell
    kill "$(cat "$WORK/child")"
    eventually not is_alive "$(cat "$WORK/child")"
    throughout 300 is_alive $shell
    touch web/paused
    wait $shell
    word_is "$WORK/outcome" paused
}

test_a_wait_goes_on_after_a_stop() {
    deploy web idle
    park web/deployment/wait.paused
    kill -STOP "$(cat "$WORK/parked.pid")"
    still_waits
    kill -CONT "$(cat "$WORK/parked.pid")"
    still_waits
    touch web/paused
    unparked >"$WORK/outcome"
    word_is "$WORK/outcome" paused
}

# The kernel tells the daemon of the first signal only.
test_other_signals_end_a_wait_also_after_a_harmless_one() {
    deploy web idle
    local signal harmless first
    for signal in INT TERM KILL; do
        for harmless in '' 'STOP CONT'; do
            park web/deployment/wait.paused
            for first in $harmless; do
                kill "-$first" "$(cat "$WORK/parked.pid")"
            done
            still_waits
            kill "-$signal" "$(cat "$WORK/parked.pid")"
            not unparked
            holds "$WORK/parked.status" $((128 + $(kill -l $signal)))
        done
    done
}
