# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Cordoning and draining the node, and the verbs of an alloc.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

readonly LISTENING='trap "note HUP $NOMAD_TASK_NAME.$NOMAD_ALLOC_INDEX" HUP
note "start $NOMAD_TASK_NAME.$NOMAD_ALLOC_INDEX"; while true; do sleep 600 & wait $!; done'

the_node_is() {
    word_is "$(node)/status" "$1"
}

# Two allocs of two tasks.
listening() {
    deploy web "$LISTENING" group.count=2 "group+=$(task_block side "$LISTENING")"
    eventually noted 4 start
}

test_a_cordoned_node_keeps_its_allocs_and_takes_no_more() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    the_node_is ready
    touch "$(node)/cordoned"
    echo 2 >web/count
    daemon_restart
    the_node_is cordoned
    eventually mentions web/deployment/status '^blocked$' cordoned
    prints "$pid" job_pids web
    rm "$(node)/cordoned"
    the_node_is ready
    settle web
    runs web 2
}

test_a_drain_empties_the_node_and_unlinking_undoes_it() {
    deploy web idle group.count=2 'group+=migrate { max_parallel = 2 }'
    deploy agent idle job.type=system
    park "$(node)/wait.drained"
    touch "$(node)/drain"
    unparked >"$WORK/outcome"
    word_is "$WORK/outcome" drained
    runs web 0
    runs agent 0
    await web blocked
    daemon_restart
    the_node_is drained
    park "$(node)/wait.ready"
    rm "$(node)/drain"
    unparked >/dev/null
    settle web
    settle agent
    runs web 2
    runs agent 1
}

test_with_nowhere_to_go_allocs_leave_one_after_the_other() {
    deploy web 'trap "note stopping; gate leave; exit" INT; note ready; serve' group.count=3 \
        task.kill_timeout=25s
    eventually noted 3 ready
    touch "$(node)/drain"
    eventually noted 1 stopping
    throughout 500 noted 1 stopping
    the_node_is draining
    mentions web/deployment/status '^blocked$' migrate
    open_gate leave
    reach "$(node)/wait.drained"
    runs web 0
}

test_a_batch_run_may_finish_and_system_jobs_leave_last() {
    deploy agent 'trap "note agent; exit" INT; serve' job.type=system
    submit b "$WORKING" job.type=batch env.RELEASE=v0
    eventually noted 1 begin
    touch "$(node)/drain"
    daemon_kill
    daemon_start
    throughout 500 the_node_is draining
    open_gate v0
    reach "$(node)/wait.drained"
    noted_in_order 'begin v0' 'end v0' agent
    settle b
}

test_the_deadline_ends_what_is_left_also_after_a_restart() {
    submit b "$WORKING" job.type=batch env.RELEASE=v0
    eventually noted 1 begin
    local began
    began=$(now_ms)
    echo deadline=2s >"$(node)/drain"
    daemon_kill
    daemon_start
    holds "$(node)/drain" deadline=2s
    reach "$(node)/wait.drained"
    test $(($(now_ms) - began)) -ge 2000
    noted_in_order 'begin v0' 'stopped v0'
    open_gate v0
    rm "$(node)/drain"
    settle b
    noted 1 end
}

test_a_drain_that_is_refused_drains_nothing() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    refused EINVAL put "$(node)/drain" soon
    mentions ../error deadline
    throughout 300 the_node_is ready
    prints "$pid" job_pids web
}

test_a_node_refuses_what_makes_no_sense() {
    refused ENOENT cat "$(node)/wait.finished"
    refused EPERM touch "$(node)/cordon"
    refused EPERM rmdir "$(node)"
    the_node_is ready
}

test_an_alloc_restarts_where_it_is() {
    listening
    local id side
    id=$(alloc_id web main.1)
    side=$(task_pid web main.1 side)
    echo restart app >web/allocs/main.1/ctl
    eventually noted 2 'start app.1'
    prints "$side" task_pid web main.1 side
    echo restart >web/allocs/main.1/ctl
    eventually noted 3 'start app.1'
    eventually noted 2 'start side.1'
    noted 2 'start .*\.0'
    prints "$id" alloc_id web main.1
    await web healthy
}

test_a_signal_reaches_one_task_one_alloc_or_the_whole_job() {
    listening
    echo signal HUP side >web/allocs/main.0/ctl
    eventually prints 'HUP side.0' notes HUP
    echo signal SIGHUP >web/allocs/main.1/ctl
    eventually noted 2 'HUP .*\.1'
    echo signal HUP >web/ctl
    eventually noted 7 HUP
    daemon_restart
    throughout 300 noted 7 HUP
    noted 4 start
}

test_an_alloc_that_is_stopped_is_replaced() {
    listening
    local id
    id=$(alloc_id web main.0)
    echo stop >web/allocs/main.0/ctl
    settle web
    test "$(alloc_id web main.0)" != "$id"
    eventually noted 4 'start .*\.0'
    noted 2 'start .*\.1'
    refused EINVAL put "../allocs/$id/ctl" restart
}

test_an_alloc_refuses_what_makes_no_sense() {
    listening
    local verb
    for verb in 'restart nobody' signal 'signal LOUD' 'stop now' promote; do
        refused EINVAL put web/allocs/main.0/ctl "$verb"
    done
    mentions web/allocs/main.0/ctl '^# restart' '^# signal' '^# stop'
    noted 4 start
}
