# shellcheck shell=bash disable=SC2016 # Tasks expand their own words.
# Parameterized jobs: dispatch, the queue, and the files of runs/.

# queue JOB SCRIPT RULES [SETTING...]: RULES are the lines of `parameterized`.
queue() {
    deploy "$1" "$2" job.type=batch restart.attempts=0 reschedule.attempts=0 \
        "job+=parameterized {"$'\n'"$3"$'\n}' "${@:4}"
}

# finish JOB RUN: reads the run's wait.
finish() {
    timeout "$PATIENCE_S" cat "$MOUNT/jobs/$1/runs/$2/wait" >/dev/null
}

test_a_run_gets_its_meta_payload_secrets_and_templates() {
    mkdir q
    echo -n hunter2 >q/secrets/key
    queue q 'cp "$NOMAD_TASK_DIR/in/data" "$OUT/$JOBFS_RUN"
        echo "$NOMAD_JOB_NAME $NOMAD_JOB_PARENT_ID <$NOMAD_META_who> $NOMAD_META_size"
        cat "$NOMAD_TASK_DIR/conf" "$NOMAD_SECRETS_DIR/key" >&2' \
        $'meta_required = ["who"]\nmeta_optional = ["size"]' meta.size=small \
        'task+=dispatch_payload { file = "in/data" }' 'task+=template {
            destination = "local/conf"
            data = "{{ env \"NOMAD_META_who\" }}:{{ with nomadVar \"nomad/jobs/q\" }}{{ .key }}{{ end }}:"
        }'
    prints '' ls q/runs/
    head -c $((256 * 1024)) /dev/urandom >"$WORK/data"
    cp "$WORK/data" q/input.json
    echo "dispatch a who='Ada L' --payload input.json" >q/ctl
    echo 'dispatch b who=Bob size=large --payload=./input.json' >q/ctl
    rm q/input.json
    finish q a
    finish q b
    cmp "$WORK/data" "$OUT/a"
    cmp "$WORK/data" "$OUT/b"
    holds q/runs/a/stdout 'q/a q <Ada L> small'
    holds q/runs/latest/allocs/main.0/stdout 'q/b q <Bob> large'
    holds q/runs/a/stderr 'Ada L:hunter2:hunter2'
    holds q/allocs/main.0/stderr 'Bob:hunter2:hunter2'

    mentions q/runs/a/wait '^complete$' '^run a of job q, version 0$' '^dispatched by ' '^exit code 0$'
    mentions q/allocs/main.0/status '^main.0 of run b of job q,'
    prints '["complete",0,"a"]' jq -c '[.status, .exit_code, .allocs[0].run]' q/runs/a/status.json
    prints '["b","a"]' jq -c '[.runs[].name]' q/status.json
    not grep -E 'Ada|hunter2' q/{,deployment/,runs/a/}status{,.json} q/events ../summary*
    prints $'q|a|complete|0\nq|b|complete|0' sqlite3 "$STATE/jobfs.db" \
        'SELECT job, name, state, exit_code FROM runs ORDER BY serial'
    prints $'q|a\nq|b' sqlite3 "$STATE/jobfs.db" 'SELECT job, run FROM allocs ORDER BY run'

    # The same line again succeeds, though its file is gone, and starts nothing.
    daemon_restart
    echo "dispatch a who='Ada L' --payload input.json" >q/ctl
    mentions q/events 'asked again for the run a, which is complete'
    prints b readlink q/runs/latest
    prints_lines 2 ls ../allocs
}

# refuses ERRNO JOB LINE PATTERN
refuses() {
    refused "$1" put "$2/ctl" "$3"
    mentions "$2/error" "$4"
}

test_each_refusal_names_its_cause() {
    queue q true $'meta_required = ["who"]\npayload = "required"'
    queue plain true 'payload = "forbidden"'
    deploy web idle
    echo x | tee q/small plain/small >/dev/null
    : >q/empty
    head -c $((256 * 1024 + 1)) /dev/zero >q/large
    echo x >q/secrets/key.tmp

    refuses EINVAL q dispatch 'needs a name'
    refuses EINVAL q 'dispatch latest who=x' '"latest" cannot be a run'
    refuses EINVAL q 'dispatch a/b who=x' '"a/b" cannot be a run'
    refuses EINVAL q 'dispatch a --payload small' '"who" is required'
    refuses EINVAL q 'dispatch a woh=x' '"woh" is in neither.*did you mean "who"'
    refuses EINVAL q 'dispatch a who=x who=y' '"who" is given twice'
    refuses EINVAL q 'dispatch a who=x y' 'needs quotes'
    refuses EINVAL q 'dispatch a who="x' 'quote is not closed'
    refuses EINVAL q 'dispatch a who=x' 'requires a payload'
    refuses EINVAL q 'dispatch a who=x --payload empty' 'requires a payload that is not empty'
    local name
    for name in absent spec secrets/key.tmp ../plain/small "$WORK/q.hcl" .; do
        refuses EINVAL q "dispatch a who=x --payload $name" 'there is no payload file'
    done
    refuses EFBIG q 'dispatch a who=x --payload large' '256 KiB'
    refuses EFBIG q "dispatch a who=$(printf %05000d 0)" '4096 bytes'
    refuses EINVAL plain 'dispatch a --payload small' 'forbids a payload'
    refuses EINVAL q launch 'this one takes dispatch'
    refuses EINVAL q rerun 'dispatch makes a new run'
    refuses EINVAL web 'dispatch a' 'is for parameterized jobs'
    refused EINVAL bash -c 'printf "dispatch a" >q/ctl'
    refused EPERM touch q/runs/a
    refused EPERM touch q/spec.json
    refused EPERM touch plain/input.json
    refused EPERM touch web/runs
    not test -L web/runs
    prints '' ls -A q/runs/
}

test_a_payload_is_only_what_the_caller_can_read() {
    needs_root
    daemon_restart --group "$(id -g nobody)"
    queue q true ''
    chmod 777 q
    mkdir -m 700 q/private
    echo x | tee q/private/in q/closed q/open >/dev/null
    chmod 600 q/closed
    refused EACCES as nobody bash -c 'echo dispatch a --payload closed >q/ctl'
    refused EACCES as nobody bash -c 'echo dispatch a --payload private/in >q/ctl'
    as nobody bash -c 'echo dispatch a --payload open >q/ctl'
    echo dispatch b --payload private/in >q/ctl
    mentions q/runs/a/status '^dispatched by nobody'
}

test_lines_may_be_cut_anywhere() {
    queue q true 'meta_optional = ["k"]' group.count=0
    seq 11 20 | sed 's/.*/dispatch r& k=v/' >"$WORK/verbs"
    { echo dispatch r10 && dd bs=1 status=none if="$WORK/verbs"; } >q/ctl
    { printf 'dispatch r2' && (: subshell) && printf '1\ndispatch r22'; } >q/ctl
    prints "$(printf '%s\n' latest r{10..22})" ls q/runs/

    mkfifo "$WORK/lines"
    cat "$WORK/lines" >q/ctl &
    exec 3>"$WORK/lines"
    printf 'dispatch whole\ndispatch hal' >&3
    eventually test -d q/runs/whole
    kill -KILL $!
    eventually mentions q/error 'killed in the middle of a line'
    prints whole readlink q/runs/latest
}

# Most are canceled while they wait: running all would take a minute.
test_500_dispatches_queue_in_order_across_a_crash() {
    queue q 'note "begin $JOBFS_RUN"; gate "$JOBFS_RUN"; note "end $JOBFS_RUN"' 'max_concurrent = 2'
    seq 500 | sed 's/^/dispatch r/' >q/ctl
    eventually noted 2 begin
    daemon_kill
    open_gate r1
    daemon_start
    eventually noted 1 'begin r3$'
    seq 500 | sed 's/^/dispatch r/' >q/ctl
    prints "$(printf '%s\n' latest r{1..500} | sort)" ls q/runs/
    prints '[497,2]' jq -c '.launches | [.queued, .under_way]' q/deployment/status.json
    mentions q/runs/r500/status '^pending$' '^queued behind the run r499$'
    eventually mentions q/status '^r3 +running' '^r4 +pending' '^and 492 more'
    mentions ../summary '^q .* progressing .*2 runs under way, 497 queued; last success 2'
    prints '' find q -name 'r[0-9]*'

    local run
    for run in r{4..500}; do
        [[ $run == *00 ]] || echo cancel >"q/runs/$run/ctl"
    done
    for run in r3 r{1..5}00; do
        eventually noted 1 "begin $run\$"
        open_gate "$run"
    done
    finish q r500
    prints "$(printf '%s\n' 'end r1' {begin,end}\ r3 && printf 'begin %s\nend %s\n' r{1..5}00{,})" \
        eval 'notes | tail -n +3'
    word_is q/runs/r2/status running
    rm -r q
    timeout "$PATIENCE_S" cat ../removed/q/wait >/dev/null
    runs q/r2 0
}

test_cancel_pause_a_new_spec_and_removal() {
    local script='note "$JOBFS_RUN $RELEASE"; [ "$JOBFS_RUN" = last ] || idle'
    queue q "$script" 'max_concurrent = 1' env.RELEASE=v0
    printf 'dispatch %s\n' first dropped second >q/ctl
    eventually noted 1 first
    echo cancel >q/runs/dropped/ctl
    mentions q/runs/dropped/status '^canceled$' 'before it began'
    refused ECANCELED finish q dropped
    prints $'allocs\nctl\nstatus\nstatus.json\nwait' ls q/runs/dropped

    local pid
    pid=$(job_pids q/first)
    submit q "$script" job.type=batch env.RELEASE=v1 'job+=parameterized { max_concurrent = 1 }'
    touch q/paused
    echo dispatch last >q/ctl
    health_is q pausing
    prints "$pid" job_pids q/first
    mentions q/runs/first/status '^running$' ', version 0$'
    park q/runs/first/wait
    echo cancel >q/runs/first/ctl
    refused ECANCELED unparked
    runs q/first 0
    await q paused
    mentions q/runs/second/status '^queued; the job is paused$'

    rm q/paused
    eventually noted 1 second
    park q/runs/last/wait
    rm -r q
    refused ECANCELED unparked
    timeout "$PATIENCE_S" cat ../removed/q/wait >/dev/null
    daemon_restart
    echo restore >../removed/q/ctl
    eventually word_is q/runs/second/status canceled
    word_is q/runs/last/status pending
    rm q/paused
    finish q last
    prints $'first v0\nsecond v1\nlast v1' notes
    refused EINVAL put q/runs/last/ctl cancel
    mentions q/error 'the run has ended; it is complete'
}

test_history_is_bounded_and_names_outlast_it() {
    queue q 'echo "$JOBFS_RUN" >&2; [ "$JOBFS_RUN" != bad ] || exit 7' 'max_concurrent = 1'
    printf 'dispatch %s\n' old bad >q/ctl
    refused ECANCELED finish q bad
    health_is q degraded
    mentions q/deployment/cause '^  bad$'
    local folder
    folder=$STATE/allocs/$(basename "$(realpath q/runs/old/allocs/main.0)")
    test -d "$folder"
    echo dispatch good >q/ctl
    finish q good
    health_is q healthy

    echo 0 >q/count
    local run
    for run in r{1..50}; do
        echo "dispatch $run" >q/ctl
        echo cancel >"q/runs/$run/ctl"
    done
    eventually mentions q/runs/old/status '^complete$' 'no longer kept'
    eventually not test -e "$folder"
    prints '' ls q/runs/old/allocs
    holds q/runs/bad/stderr bad
    holds q/runs/good/stderr good
    mentions q/status '^bad +failed .* 7 '
    echo 1 >q/count
    daemon_restart
    echo dispatch old >q/ctl
    finish q old
    prints r50 readlink q/runs/latest
}
