# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034 # A task's shell expands its script; the page uses the variables.
# The commands of docs/nomad.md, each with its effect. docs/pages fails for one that no case runs.

# shellcheck source=tests/docs/lib.sh
. "$SOURCE/tests/docs/lib.sh"

JOB=web J=jobs/web GROUP=main A=jobs/web/allocs/main.0 FILE=$WORK/file DIR=$MOUNT

# following ROW N: a counterpart that does not end.
following() {
    local command
    command=$(docs_py nomad "$@")
    cd "$MOUNT" || return
    eval "exec $command" >"$WORK/shown" &
}

test_nomad_job_files() {
    spec web idle env.RELEASE=v0 >"$FILE"
    counterpart 'job validate FILE' 1
    counterpart 'job run -output FILE' 1
    shows '"RELEASE": "v0"'
    counterpart 'job plan FILE' 1
    shows place
    health_is web empty
    rmdir $J
    counterpart 'job run FILE' 1
    health_is web healthy

    spec web idle env.RELEASE=v1 >"$FILE"
    counterpart 'job plan FILE' 1
    shows 'v0.*v1'
    holds $J/version 0
    counterpart 'job run FILE' 2
    shows '^version 1: 1 of 1 healthy'

    spec web idle env.RELEASE=v2 >"$FILE"
    REV=$(<$J/revision)
    counterpart 'job run -check-index INDEX' 1
    refused ESTALE cp "$FILE" "$J/spec@$REV"
    settle web
    counterpart 'job inspect' 1
    cmp "$FILE" "$WORK/shown"
    counterpart 'job inspect' 2
    shows '"RELEASE": "v2"'
    counterpart 'job history' 1
    shows 'v0.*v1' 'v1.*v2'
    counterpart 'job deployments' 1
    prints 3 grep -cx succeeded "$WORK/shown"

    VERSION=1 counterpart 'job revert JOB VERSION' 1
    eventually prints 1 jq .version $A/status.json
    holds $J/version 2
}

test_nomad_job_control() {
    local pid
    deploy web idle
    counterpart 'job status' 1
    shows '^web .*healthy'
    counterpart 'job status' 2
    shows '^running$'
    counterpart 'job allocs' 1
    shows "$(alloc_id web main.0 | cut -c -8)"
    counterpart 'job allocs' 2
    shows "main.0 -> .*$(alloc_id web main.0)"

    COUNT=3 counterpart 'job scale JOB [GROUP] COUNT' 1
    eventually runs web 3
    COUNT=2 counterpart 'job scale JOB [GROUP] COUNT' 2
    eventually runs web 2
    REV=$(<$J/revision)
    COUNT=1 counterpart 'scaling policy' 1
    eventually runs web 1
    counterpart 'job scaling-events' 1
    shows 'scaled.* 3' 'scaled.* 2'

    pid=$(task_pid web main.0)
    counterpart 'job restart' 1
    eventually not is_alive "$pid"
    settle web
    counterpart 'job stop' 1
    await web paused
    runs web 0
    counterpart 'job start' 1
    eventually runs web 1
    counterpart 'job stop -purge' 1
    not test -e $J
    eventually runs web 0
    counterpart 'job stop -purge' 2
    await web paused
}

test_nomad_runs() {
    submit nightly 'note launched' job.type=batch 'job+=periodic { crons = ["0 0 1 1 * 2099"] }'
    J=jobs/nightly counterpart 'job periodic force' 1
    eventually noted 1 launched

    submit web 'note "$NOMAD_META_to $(cat "$NOMAD_TASK_DIR/in")"' job.type=batch \
        'job+=parameterized { meta_required = ["to"] }' 'task+=dispatch_payload { file = "in" }'
    echo letter >"$FILE"
    RUN=first K=to V=ann counterpart 'job dispatch -meta K=V JOB FILE' 1
    cat $J/runs/first/wait >/dev/null
    RUN=first K=to V=ann counterpart 'job dispatch -meta K=V JOB FILE' 1
    prints 0 jq '.launches | .queued + .under_way' $J/deployment/status.json
    noted 1 '^ann letter$'
}

# canary SCRIPT: of a new version of web.
canary() {
    submit web "$1" update.canary=1
    await web awaiting-promotion
}

test_nomad_deployments() {
    deploy web idle update.canary=1
    canary ': 1; idle'
    counterpart 'deployment list' 1
    shows '^web .*awaiting-promotion'
    counterpart 'job promote' 1
    counterpart 'deployment status -monitor' 1
    shows '^version 1: 1 of 1 healthy'
    canary ': 2; idle'
    counterpart 'deployment promote [-group G]' 1
    await web healthy
    canary ': 3; idle'
    G=main counterpart 'deployment promote [-group G]' 1
    await web healthy
    canary ': 4; idle'
    counterpart 'deployment fail' 1
    await web failed

    submit web '[ ! -e "$OUT/gate.mended" ] || idle; echo no config >&2; exit 1' \
        restart.attempts=0 restart.mode=fail reschedule.delay=1h update.progress_deadline=0s
    eventually mentions $J/deployment/status '^failed' 'version 5'
    counterpart 'deployment status' 1
    shows '^failed$'
    eventually mentions $J/deployment/cause 'no config'
    counterpart 'deployment status' 2
    shows 'no config'
    open_gate mended
    counterpart 'job eval -force-reschedule' 1
    await web healthy

    submit web idle resources.memory=2000000
    await web blocked
    counterpart 'eval list' 1
    shows memory
}

test_nomad_allocs() {
    local id
    deploy web 'trap "echo hung up" HUP; echo up; echo warm >&2; touch "$NOMAD_TASK_DIR/made"
        while true; do sleep 600 & wait $! || kill $!; done' \
        $'task+=service {\nname = "web"\ncheck {\nname = "alive"\ntype = "script"
        command = "/bin/true"\ninterval = "1s"\ntimeout = "1s"\n}\n}'
    eventually test -e "$MOUNT/$A/tasks/app/dir/local/made"
    counterpart 'alloc status' 1
    shows '^running$' 'alive.*passing' started
    counterpart 'alloc logs [-stderr] [-f]' 1
    shows '^up$'
    counterpart 'alloc logs [-stderr] [-f]' 2
    shows '^warm$'
    TASK=app counterpart 'alloc fs' 1
    shows '^local$'

    TASK=app following 'alloc logs [-stderr] [-f]' 3
    eventually shows '^up$'
    echo signal HUP >$A/ctl
    eventually shows '^hung up$'
    kill $!
    SIG=HUP counterpart 'alloc signal -s SIG' 1
    eventually prints 2 grep -c 'hung up' $A/stdout
    SIG=HUP TASK=app counterpart 'alloc signal -s SIG' 1
    eventually prints 3 grep -c 'hung up' $A/stdout

    id=$(alloc_id web main.0)
    counterpart 'alloc restart' 1
    eventually prints 2 grep -cx up "allocs/$id/stdout"
    A=allocs/$id TASK=app counterpart 'alloc restart' 1
    eventually prints 3 grep -cx up "allocs/$id/stdout"
    counterpart 'alloc stop' 1
    eventually word_is "allocs/$id/status" stopped
    eventually word_is $A/status running
}

test_nomad_exec() {
    grep -q 'driver.exec=' ../nodes/*/attributes || skip "this host has no driver exec"
    deploy web idle task.driver=exec 'config.args=["-c", "echo inside >/local/made; exec sleep 600"]'
    eventually test -s "$MOUNT/$A/tasks/app/dir/local/made"
    COMMAND='cat /local/made'
    TASK=app counterpart 'alloc exec' 1
    shows '^inside$'
}

test_nomad_nodes() {
    N=nodes/$(ls ../nodes) K=rack V=r7
    deploy web idle
    counterpart 'node status' 1
    shows '^ready$'
    counterpart 'node status' 2
    shows '^ready$' 'kernel.name=linux'
    counterpart 'node eligibility -disable' 1
    word_is "$N/status" cordoned
    counterpart 'node eligibility -disable' 2
    word_is "$N/status" ready
    counterpart 'node meta apply K=V' 1
    counterpart 'node meta read' 1
    shows '^meta.rack=r7$'
    counterpart 'node meta apply K=V' 2
    not mentions "$N/attributes" rack

    # A batch task may finish first, so this one holds the drain open.
    rmdir $J
    submit web 'gate done' job.type=batch
    eventually word_is $A/status running
    { eventually word_is "$N/status" draining && open_gate 'done'; } &
    counterpart 'node drain -enable -deadline 1h' 1
    word_is "$N/status" drained
    counterpart 'node drain -disable' 1
    word_is "$N/status" ready
}

test_nomad_variables_and_services() {
    K=token V=hush NAME=www
    deploy web idle $'group+=network {\nport "http" {}\n}' \
        $'group+=service {\nname = "www"\nport = "http"\n}'
    counterpart 'var put nomad/jobs/JOB K=V' 1
    eventually holds $A/tasks/app/dir/secrets/token hush
    counterpart 'var get' 1
    shows '^hush$'
    counterpart 'var get' 2
    shows '^token$'
    counterpart 'var purge' 1
    prints '' ls $J/secrets
    counterpart 'service list' 1
    shows '^www$'
    counterpart 'service info NAME' 1
    shows ":$(jq '.ports[0].number' $A/status.json)\$"
}

test_nomad_agent() {
    local before
    N=nodes/$(ls ../nodes)
    before=$(daemon_pid)
    counterpart 'agent' 1
    not prints "$before" daemon_pid
    counterpart 'version' 1
    shows '^jobfs [0-9]'
    counterpart 'agent-info' 1
    shows '^jobfs_store_up 1$'
    NAME=data FOLDER=$OUT counterpart 'volume' 1
    counterpart 'volume' 2
    shows data

    TYPES=service counterpart 'operator scheduler set-config' 1
    following 'monitor' 1
    deploy web idle resources.memory=600000 job.priority=10
    deploy urgent idle resources.memory=600000 job.priority=90
    eventually shows 'urgent: .*registered'
    kill $!
    runs web 0
}

test_nomad_snapshots() {
    deploy web idle
    counterpart 'operator snapshot save' 1
    counterpart 'operator snapshot inspect' 1
    shows '"web"' '"end": true'
    jobs_remove
    eventually prints '' state_pids
    daemon_stop
    rm -r "$STATE"
    mkdir -p "$MOUNT"
    counterpart 'operator snapshot save' 2
    daemon_start
    cmp web/spec "$WORK/web.hcl"
}

test_nomad_acl() {
    needs_root
    mkdir web
    OWNER=nobody counterpart 'acl' 1
    deploy web idle
    prints nobody ps -o user= -p "$(task_pid web main.0)"
    MODE=600 counterpart 'acl' 2
    prints 600 stat -c %a $J/spec
}
