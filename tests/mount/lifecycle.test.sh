# shellcheck shell=bash
# shellcheck disable=SC2016 # Scripts are expanded by their tasks.
# Hooks, sidecars and leaders.

# hook NAME HOOK SCRIPT [SIDECAR]: a setting that adds such a task.
hook() {
    echo "group+=$(task_block "$1" "$3" "task+=lifecycle {
        hook = \"$2\"
        sidecar = ${4:-false}
    }")"
}

polite() {
    echo "trap 'note $1 stops; exit 0' INT; note $1 starts; serve"
}

test_tasks_start_and_stop_in_the_order_of_their_hooks() {
    submit web "$(polite app)" \
        "$(hook init prestart 'gate init; note init done')" \
        "$(hook proxy prestart "$(polite proxy)" true)" \
        "$(hook announce poststart 'gate announce; note announced')" \
        "$(hook clean poststop 'gate clean; note cleaned')"
    eventually noted 1 'proxy starts'
    eventually mentions web/allocs/main.0/status 'waiting for the task init'
    throughout 200 noted 0 'app starts'
    health_is web progressing

    open_gate init
    eventually noted 1 'app starts'
    open_gate announce
    settle web
    eventually noted 1 announced

    # What has run does not run again, for a new daemon or a restart.
    daemon_kill
    daemon_start
    echo 'restart app' >web/allocs/main.0/ctl
    eventually noted 2 'app starts'
    settle web

    touch web/paused
    eventually noted 1 'proxy stops'
    throughout 200 health_is web pausing
    open_gate clean
    await web paused
    prints "$(printf '%s\n' 'proxy starts' 'init done' 'app starts' announced 'app stops' \
        'app starts' 'app stops' 'proxy stops' cleaned)" notes
}

test_a_batch_alloc_completes_with_its_main_tasks() {
    deploy report 'gate side; echo the main log; note app done' job.type=batch \
        "$(hook side prestart "trap 'note side stops; exit 9' INT; : >\"\$OUT/gate.side\"; serve" true)" \
        "$(hook clean poststop 'note cleaned')"
    health_is report complete
    prints "$(printf '%s\n' 'app done' 'side stops' cleaned)" notes
    holds report/allocs/main.0/stdout 'the main log'
    runs report 0
}

test_a_failed_prestart_task_keeps_the_main_one_from_starting() {
    submit report 'note app ran' job.type=batch restart.attempts=1 reschedule.attempts=0 \
        "$(hook init prestart 'note init ran; exit 3')" "$(hook clean poststop 'note cleaned')"
    await report failed
    mentions report/deployment/status 'task init exited with code 3'
    prints "$(printf '%s\n' 'init ran' 'init ran' cleaned)" notes
}

test_the_leader_stops_first_and_its_end_stops_the_others() {
    local chief=('echo led; trap "gate slow; note chief stops; exit 0" INT; note chief starts; serve'
        task.leader=true)
    deploy web "$(polite app)" "group+=$(task_block chief "${chief[@]}")"
    eventually noted 2 starts
    holds web/allocs/main.0/stdout led
    echo 0 >web/count
    throughout 300 noted 0 stops
    open_gate slow
    settle web
    prints "$(printf '%s\n' 'chief stops' 'app stops')" notes stops

    deploy report idle job.type=batch "group+=$(task_block chief true task.leader=true)"
    health_is report complete
    runs report 0
}
