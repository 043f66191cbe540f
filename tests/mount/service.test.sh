# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# A service from its first spec to its removal.

test_register_scale_pause_and_remove() {
    spec web idle >"$WORK/web.nomad.hcl"
    mkdir web
    health_is web empty
    word_is web/status empty

    cp "$WORK/web.nomad.hcl" web/spec
    echo 5 >web/count
    word_is web/deployment/wait healthy
    word_is web/status running
    runs web 5

    touch web/paused
    word_is web/deployment/wait.paused paused
    word_is web/status paused
    runs web 0

    rm web/paused
    word_is web/deployment/wait healthy
    runs web 5
    holds web/version 0

    rm -r web
    prints '' ls
    eventually runs web 0
}

test_scaling_spares_the_lowest_slots() {
    deploy web idle group.count=2
    local first
    first=$(task_pid web main.0)
    echo 4 >web/count
    settle web
    runs web 4
    echo 1 >web/count
    settle web
    prints "$first" job_pids web
    echo 0 >web/count
    settle web
    runs web 0
    holds web/version 0
}

test_groups_scale_on_their_own() {
    local script='note "$NOMAD_GROUP_NAME.$NOMAD_ALLOC_INDEX $NOMAD_TASK_NAME"; idle'
    deploy shop "$script" "group+=$(task_block proxy "$script")" \
        "job+=$(group_block db "$script" group.count=2)"
    eventually prints $'db.0 app\ndb.1 app\nmain.0 app\nmain.0 proxy' sort "$OUT/notes"
    test ! -e shop/count
    refused EPERM put shop/count 2

    echo 2 >shop/groups/main/count
    settle shop
    runs shop 6
    holds shop/groups/db/count 2
}

test_a_group_that_leaves_the_spec_is_stopped() {
    deploy shop idle "job+=$(group_block db idle)"
    local kept
    kept=$(task_pid shop main.0)
    deploy shop idle
    prints "$kept" job_pids shop
    holds shop/count 1
}

test_a_task_has_nomads_environment() {
    LEAKED=yes daemon_restart --datacenter east --node-name host1
    deploy web 'env >"$OUT/env"; pwd >"$OUT/pwd"; note ready; idle' \
        resources.cpu=123 resources.memory=45 env.PLAIN=text \
        'env.DERIVED=${NOMAD_ALLOC_INDEX} on ${node.unique.name}' \
        meta.owner=job meta.tier=job meta.zone=job \
        "group+=$(block meta meta.tier=group meta.zone=group)" "task+=$(block meta meta.zone=task)"
    eventually noted 1 ready

    local id folder line
    id=$(alloc_id web main.0)
    folder=$(cat "$OUT/pwd")
    for line in NOMAD_{JOB_ID,JOB_NAME}=web NOMAD_GROUP_NAME=main NOMAD_TASK_NAME=app \
        'NOMAD_ALLOC_NAME=web.main[0]' NOMAD_ALLOC_INDEX=0 "NOMAD_SHORT_ALLOC_ID=${id:0:8}" \
        NOMAD_DC=east NOMAD_REGION=global NOMAD_NAMESPACE=default \
        NOMAD_CPU_LIMIT=123 NOMAD_MEMORY_LIMIT=45 \
        "NOMAD_TASK_DIR=$folder/local" "NOMAD_SECRETS_DIR=$folder/secrets" \
        NOMAD_META_{owner,OWNER}=job NOMAD_META_tier=group NOMAD_META_zone=task \
        PLAIN=text 'DERIVED=0 on host1'; do
        prints "$line" grep -xF "$line" "$OUT/env"
    done
    mentions "$OUT/env" "^NOMAD_ALLOC_ID=$id" '^PATH=.*/usr/bin'
    not grep LEAKED "$OUT/env"
    test -d "$folder/local"
    test -d "$folder/secrets"
}

test_tasks_of_an_alloc_share_a_folder() {
    deploy web 'echo hello >"$NOMAD_ALLOC_DIR/data/greeting"; idle' "group+=$(task_block reader '
        until [ -s "$NOMAD_ALLOC_DIR/data/greeting" ]; do sleep 0.05; done
        note "$(cat "$NOMAD_ALLOC_DIR/data/greeting")"; idle')"
    eventually noted 1 hello
}

test_a_task_inherits_no_descriptor_and_no_signal_setting() {
    deploy web idle config.command=/bin/sleep 'config.args=["600"]'
    local pid
    pid=$(task_pid web main.0)
    eventually prints $'0\n1\n2' ls "/proc/$pid/fd"
    mentions "/proc/$pid/status" '^SigBlk:.0+$' '^SigIgn:.0+$'
}

test_a_job_that_does_not_fit_says_why_and_starts_once_it_does() {
    daemon_restart --memory 100
    deploy first idle resources.memory=80
    submit second idle resources.memory=80
    await second blocked
    mentions second/deployment/status memory
    word_is second/status pending
    rm -r first
    settle second
    runs second 1
}

test_a_pause_keeps_its_reason_and_holds_a_new_spec() {
    deploy web 'note v1; idle' group.count=2
    echo 'disk swap' >web/paused
    await web paused
    mentions web/deployment/status 'disk swap'

    submit web 'note v2; idle' group.count=2
    holds web/version 1
    throughout 500 runs web 0
    rm web/paused
    settle web
    eventually noted 2 v2
}

test_control_files_written_before_the_spec_hold_from_the_start() {
    mkdir web
    echo 3 >web/count
    touch web/paused
    submit web 'note started; idle'
    await web paused
    throughout 500 noted 0 started
    rm web/paused
    settle web
    runs web 3
}

test_the_quickstart_runs_and_cleans_up() {
    mkdir "$WORK/tmp"
    TMPDIR=$WORK/tmp "$SOURCE/examples/quickstart" >"$OUT/notes" 2>&1
    mentions "$OUT/notes" '^healthy$' '^paused$' 'serves v1' 'serves v2'
    prints '' ls -A "$WORK/tmp"
    not grep -szF "NOMAD_ALLOC_DIR=$WORK/tmp/" /proc/[0-9]*/environ
}

test_the_quickstart_can_keep_its_mount() {
    mkdir "$WORK/tmp"
    TMPDIR=$WORK/tmp "$SOURCE/examples/quickstart" --keep >"$OUT/notes" 2>&1
    local daemon
    daemon=$(sed -n 's/^kill //p' "$OUT/notes")
    word_is "$WORK"/tmp/*/mount/jobs/web/deployment/status healthy
    kill "$daemon"
    eventually not is_alive "$daemon"
    not grep -szF "NOMAD_ALLOC_DIR=$WORK/tmp/" /proc/[0-9]*/environ
}
