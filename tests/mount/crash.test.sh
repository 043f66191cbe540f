# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# The daemon ends, one way or another, and the next one takes over.

test_adopts_every_task_after_kill_9() {
    deploy web 'note start; idle' group.count=3
    eventually noted 3 start
    local pids first
    pids=$(job_pids web)
    first=$(task_pid web main.0)
    daemon_kill
    eventually refused ENOTCONN ls "$MOUNT"

    daemon_start
    prints 1 grep -cF " $MOUNT " /proc/self/mountinfo
    health_is web healthy
    prints "$first" task_pid web main.0
    throughout 500 prints "$pids" job_pids web
    noted 3 start
}

nursery_of() {
    parent_pid "$(parent_pid "$(task_pid "$1" main.0)")"
}

test_a_killed_nursery_costs_no_task_and_is_replaced() {
    deploy web idle restart.attempts=0
    local pid nursery
    pid=$(task_pid web main.0)
    nursery=$(nursery_of web)
    grep -qzx nursery "/proc/$nursery/cmdline"
    grep -qzx run "/proc/$(parent_pid "$pid")/cmdline"
    kill -KILL "$nursery"
    eventually test ! -e "/proc/$nursery"

    deploy api idle restart.attempts=0
    prints "$pid" task_pid web main.0
    nursery=$(nursery_of api)
    grep -qzx nursery "/proc/$nursery/cmdline"
    daemon_kill
    eventually not is_alive "$nursery"
}

test_a_start_that_waits_in_the_nursery_of_a_dead_daemon_happens_once() {
    deploy web idle
    local nursery
    nursery=$(nursery_of web)
    kill -STOP "$nursery"
    submit api 'note start; idle' restart.attempts=0
    eventually mentions api/allocs/main.0/events received
    daemon_kill
    daemon_start
    runs api 0

    kill -CONT "$nursery"
    await api healthy
    eventually not is_alive "$nursery"
    eventually noted 1 start
    mentions api/allocs/main.0/events 'attempt 1'
    runs api 1
}

test_tasks_outlive_an_orderly_exit() {
    deploy web idle group.count=2
    local pids
    pids=$(job_pids web)
    daemon_stop
    mentions "$WORK/daemon.log" '2 tasks'
    daemon_start
    health_is web healthy
    prints "$pids" job_pids web
}

test_unmounting_ends_the_daemon() {
    deploy web idle
    cd "$WORK" || return
    fusermount3 -u "$MOUNT"
    daemon_exits 0
    runs web 1
}

test_the_daemon_exits_under_a_parked_reader() {
    submit web idle update.min_healthy_time=4m
    park web/deployment/wait
    daemon_stop
    not unparked
}

test_stop_on_exit_stops_tasks_and_the_next_daemon_starts_them() {
    daemon_restart --stop-on-exit
    deploy web idle group.count=2 restart.attempts=0
    daemon_stop
    runs web 0
    daemon_start
    eventually runs web 2
    await web healthy
}

test_learns_the_exit_that_it_missed() {
    deploy web 'note start; gate crash; exit 42' restart.attempts=0
    daemon_kill
    open_gate crash
    eventually prints '' state_pids
    daemon_start
    word_is web/allocs/main.0/status failed
    mentions web/allocs/main.0/events 'code 42'
    noted 1 start
}

test_restarts_a_task_that_died_meanwhile_once() {
    deploy web 'note start; idle'
    eventually noted 1 start
    daemon_kill
    kill -KILL "$(job_pids web)"
    daemon_start
    eventually noted 2 start
    await web healthy
    noted 2 start
    runs web 1
}

test_loses_no_acknowledged_write() {
    mkdir web
    touch web/paused
    submit web idle
    local round acknowledged
    for round in 1 2 3 4; do
        rm -f "$WORK/acknowledged"
        (
            n=$((round * 10000))
            while echo $((++n)) >web/count; do
                echo $n >>"$WORK/acknowledged"
            done 2>/dev/null
        ) &
        eventually test -s "$WORK/acknowledged"
        daemon_kill
        wait $!
        daemon_start
        acknowledged=$(tail -n 1 "$WORK/acknowledged")
        mentions web/count "^($acknowledged|$((acknowledged + 1)))\$"
    done
    health_is web paused
}

test_starts_nothing_twice_when_killed_while_starting() {
    deploy web 'note "$NOMAD_ALLOC_INDEX"; idle' group.count=0
    local count
    for count in 5 10 15 20; do
        echo $count >web/count
        daemon_kill
        daemon_start
    done
    settle web
    eventually prints "$(seq 0 19)" sort -n "$OUT/notes"
    runs web 20
}

test_a_rollout_goes_on() {
    deploy web idle group.count=3
    submit web 'note v2; idle' group.count=3 update.min_healthy_time=500ms
    eventually test -s "$OUT/notes"
    daemon_kill
    daemon_start
    settle web
    noted 3 v2
    runs web 3
}

test_a_stop_goes_on() {
    deploy web 'trap "" INT; note ready; idle' task.kill_timeout=1s
    eventually noted 1 ready
    rmdir web
    daemon_kill
    daemon_start
    prints '' ls
    eventually runs web 0
}

# kill -9 returns before the lock is free. Here another holder stands in for the dying daemon.
test_a_start_waits_for_a_lock_that_is_about_to_be_free() {
    deploy web idle
    daemon_kill
    flock "$STATE" sh -c ': >locked; sleep 0.2' &
    eventually test -e locked
    daemon_start
    health_is web healthy
}
