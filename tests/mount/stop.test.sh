# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# How tasks are stopped, and that nothing of them remains.

# One child in the task's group, one in a session of its own, and an orphan that ignores signals.
readonly FAMILY='
    sleep 600 &
    setsid sleep 600 &
    (setsid sh -c "trap \"\" INT TERM HUP; exec sleep 600" &)
    note ready'

test_the_default_signal_is_sigint() {
    deploy web 'trap "note INT; exit" INT; trap "note TERM; exit" TERM; note ready; serve'
    eventually noted 1 ready
    echo 0 >web/count
    settle web
    prints $'ready\nINT' notes
}

test_kill_signal_chooses_another() {
    deploy web 'trap "note INT; exit" INT; trap "note USR1; exit" USR1; note ready; serve' \
        task.kill_signal=SIGUSR1
    eventually noted 1 ready
    echo 0 >web/count
    settle web
    prints $'ready\nUSR1' notes
}

test_a_task_that_ignores_the_signal_is_killed_at_kill_timeout() {
    deploy web 'trap "" INT; note ready; idle' task.kill_timeout=1s
    eventually noted 1 ready
    local asked
    asked=$(now_ms)
    touch web/paused
    word_is web/deployment/wait.paused paused
    test $(($(now_ms) - asked)) -ge 1000
    runs web 0
}

# signal_comes_after MILLISECONDS SETTING...
signal_comes_after() {
    deploy web 'trap "now_ms >$OUT/signalled; exit" INT; note ready; serve' "${@:2}"
    eventually noted 1 ready
    local asked
    asked=$(now_ms)
    echo 0 >web/count
    settle web
    test $(($(cat "$OUT/signalled") - asked)) -ge "$1"
}

test_a_tasks_shutdown_delay_comes_before_the_signal() {
    signal_comes_after 1000 task.shutdown_delay=1s
}

test_a_groups_shutdown_delay_comes_before_the_signal() {
    signal_comes_after 1000 group.shutdown_delay=1s
}

test_shutdown_delay_ends_when_the_task_does() {
    deploy web 'gate quit' task.shutdown_delay=5m
    touch web/paused
    throughout 300 health_is web pausing
    open_gate quit
    await web paused
}

test_the_whole_tree_is_stopped() {
    deploy web "$FAMILY; idle" task.kill_timeout=500ms
    eventually runs web 4
    touch web/paused
    word_is web/deployment/wait.paused paused
    runs web 0
}

test_the_whole_tree_is_stopped_by_the_next_daemon() {
    deploy web "$FAMILY; idle" task.kill_timeout=500ms
    eventually runs web 4
    daemon_kill
    daemon_start
    runs web 4
    rm -r web
    eventually runs web 0
}

test_what_a_task_leaves_behind_ends_with_it() {
    submit web "$FAMILY; exit 1" restart.attempts=0 task.kill_timeout=500ms
    eventually word_is web/allocs/main.0/status failed
    noted 1 ready
    runs web 0
}

test_resources_stay_taken_until_the_task_is_gone() {
    daemon_restart --memory 100
    deploy old 'trap "note stopping; gate stop; note gone; exit" INT; note ready; serve' \
        resources.memory=80 task.kill_timeout=30s
    eventually noted 1 ready
    submit new 'note new; idle' resources.memory=80
    rm -r old
    eventually noted 1 stopping
    throughout 700 runs new 0
    open_gate stop
    eventually prints $'ready\nstopping\ngone\nnew' notes
}

test_a_namesake_waits_for_the_removed_job() {
    deploy web 'trap "gate stop; note gone; exit" INT; note ready; serve' task.kill_timeout=30s
    eventually noted 1 ready
    rm -r web
    submit web 'note new; idle'
    await web waiting
    open_gate stop
    eventually prints $'ready\ngone\nnew' notes
}

test_a_killed_shim_leaves_no_task_running_unseen() {
    deploy web idle
    local pid
    pid=$(task_pid web main.0)
    kill -KILL "$(parent_pid "$pid")"
    eventually not is_alive "$pid"
    eventually runs web 1
    eventually prints "$(job_pids web)" task_pid web main.0
}
