# shellcheck shell=bash
# jobfs run.

readonly FAILS_AT_ONCE=(restart.attempts=0 restart.mode=fail reschedule.attempts=0
    reschedule.unlimited=false)

# write JOB SCRIPT [SETTING...]: makes $WORK/JOB.hcl.
write() {
    spec "$@" >"$WORK/$1.hcl"
}

# run_exits STATUS JOB [FLAG...]: what it prints is in $WORK/said.
run_exits() {
    local status=0
    JOBFS_MOUNT=$MOUNT timeout "$PATIENCE_S" "$JOBFS" run "$WORK/$2.hcl" "${@:3}" \
        >"$WORK/said" 2>&1 || status=$?
    ((status == $1)) || mismatch "run exited with $status, not $1:" "$(cat "$WORK/said")"
}

# run_begins JOB: in the background, until it follows. `run_ends STATUS` waits for it.
run_begins() {
    : >"$WORK/said"
    env --default-signal=INT -C / "$JOBFS" run --mount "$MOUNT" "$WORK/$1.hcl" >"$WORK/said" 2>&1 &
    runner=$!
    eventually mentions "$WORK/said" 'group main|waiting'
}

run_ends() {
    local status=0
    eventually not is_alive "$runner"
    wait "$runner" || status=$?
    ((status == $1)) || mismatch "run exited with $status, not $1:" "$(cat "$WORK/said")"
}

test_every_type_of_job_is_followed_to_its_outcome() {
    write web idle group.count=2 "job+=$(group_block db idle)"
    echo '# as written' >>"$WORK/web.hcl"
    run_exits 0 web
    health_is web healthy
    cmp "$WORK/web.hcl" web/spec
    mentions "$WORK/said" '^web: registered version 0$' '^web: group main: 2 of 2 healthy$' \
        '^web: group db: 1 of 1 healthy$' 'version 0 was rolled out'
    not grep $'[\e\r]' "$WORK/said"
    echo '# another comment' >>"$WORK/web.hcl"
    run_exits 0 web
    mentions "$WORK/said" 'the same as version 0$'
    cmp "$WORK/web.hcl" web/spec

    write agent idle job.type=system
    run_exits 0 agent
    health_is agent healthy
    for type in batch sysbatch; do
        write $type "note $type" job.type=$type
        run_exits 0 $type
        run_exits 0 $type
        health_is $type complete
        noted 1 "^$type"
    done
    write nightly true job.type=batch 'job+=periodic { crons = ["0 0 29 2 *"] }'
    run_exits 0 nightly
    mentions "$WORK/said" 'is in effect; the next launch is at [0-9]{4}-02-29T00:00'
    write queue true job.type=batch 'job+=parameterized {}'
    run_exits 0 queue
    touch queue/paused
    run_exits 3 queue
}

# shellcheck disable=SC2016 # HCL expands them.
test_variables_and_files_are_evaluated_by_the_client() {
    cd "$WORK" || return
    {
        printf 'variable "%s" { default = "none" }\n' a b c
        spec web 'note "$A"' job.type=batch 'env.A=${var.a} ${var.b} ${var.c}'
    } >web.hcl
    run_exits 0 web
    cmp web.hcl "$MOUNT/jobs/web/spec"
    echo 'b = "file"' >vars.hcl
    NOMAD_VAR_c=outer "$JOBFS" run --mount="$MOUNT" --var a=flag --var-file vars.hcl - <web.hcl >said
    prints web jq -r .Job.ID "$MOUNT/jobs/web/spec"
    printf content >input
    write web 'note "$A"' job.type=batch 'env.A=${file("input")}'
    run_exits 0 web
    prints $'none none none\nflag file outer\ncontent' notes

    write private true job.type=batch
    chmod 400 private.hcl
    run_exits 0 private
    prints 700 stat -c %a "$MOUNT/jobs/private"
}

test_a_refusal_says_why_and_leaves_nothing() {
    write web idle job.tpye=batch
    run_exits 1 web
    mentions "$WORK/said" 'web.hcl:[0-9]+:[0-9]+: .*did you mean "type"'
    write web idle
    local status=0
    "$JOBFS" plan "$WORK/web.hcl" 2>"$WORK/said" || status=$?
    test $status -eq 2
    mentions "$WORK/said" 'jobs/JOB/draft'
    run_exits 1 web --timeout soon
    run_exits 1 web --detach=yes
    run_exits 1 web --detahc
    mentions "$WORK/said" 'did you mean .--detach'
    run_exits 1 web --mount "$WORK"
    mentions "$WORK/said" 'no daemon has .* mounted'
    run_exits 1 web --mount "$MOUNT/jobs"
    mentions "$WORK/said" "name its top, $MOUNT\$"

    write first idle 'job+=depends_on "second" { condition = "healthy" }'
    run_exits 0 first --detach
    write second idle 'job+=depends_on "first" { condition = "healthy" }'
    run_exits 1 second
    mentions "$WORK/said" 'Invalid argument' '^spec: .*first'
    prints first ls
    prints '' ls ../removed
    write first true job.type=batch
    run_exits 1 first
    mentions "$WORK/said" 'cannot change its type'
    holds first/version 0
}

test_the_only_mount_is_found_and_an_ordinary_user_can_run() {
    needs_namespace
    daemon_restart --group nogroup
    cp "$JOBFS" "$WORK/jobfs"
    write mine 'id -un' job.type=batch
    as nobody "$WORK/jobfs" run --mount "$MOUNT" "$WORK/mine.hcl" >"$WORK/said"
    holds mine/allocs/main.0/stdout nobody
    write roots true job.type=batch
    run_exits 0 roots
    not as nobody "$WORK/jobfs" run --mount "$MOUNT" "$WORK/roots.hcl"
    write climber true job.type=batch task.user=root
    refused EACCES as nobody "$WORK/jobfs" run --mount "$MOUNT" "$WORK/climber.hcl"
    not test -e climber

    # Without --mount it must not be let near a mount that is not this case's.
    prints_lines 1 grep -F ' fuse.jobfs ' /proc/self/mounts || skip "this host has other mounts"
    env -u JOBFS_MOUNT "$JOBFS" run "$WORK/roots.hcl" >"$WORK/said"
    mkdir "$WORK/again"
    mount --bind "$MOUNT" "$WORK/again"
    env -u JOBFS_MOUNT "$JOBFS" run "$WORK/roots.hcl" 2>"$WORK/said" || true
    umount "$WORK/again"
    mentions "$WORK/said" 'there are 2 mounts.*--mount'
}

test_a_mount_that_is_closed_to_the_user_is_passed_over() {
    needs_namespace
    needs_mtab
    prints_lines 1 grep -F ' fuse.jobfs ' /proc/self/mounts || skip "this host has other mounts"
    local home=$WORK/home daemon status=0
    let_users_mount
    install -d -o nobody "$home"
    write mine true job.type=batch
    setpriv --reuid nobody --regid nogroup --clear-groups "$WORK/bin/jobfs" mount "$home/mount" \
        --state-dir "$home/state" 2>>"$WORK/daemon.log" &
    daemon=$!
    eventually as nobody test -e "$home/mount/summary"
    as nobody env -u JOBFS_MOUNT "$WORK/bin/jobfs" run "$WORK/mine.hcl" >"$WORK/said" || status=$?
    as daemon env -u JOBFS_MOUNT "$WORK/bin/jobfs" run "$WORK/mine.hcl" 2>"$WORK/complaint" || true
    kill -TERM "$daemon"
    wait "$daemon"
    test $status -eq 0
    mentions "$WORK/said" 'version 0 ran to its end'
    not test -e mine
    mentions "$WORK/complaint" 'none of the 2 mounts is open to you'
}

# shellcheck disable=SC2016 # The task expands it.
test_a_task_that_is_slow_to_listen_is_not_called_a_failure() {
    write web 'gate go; exec busybox httpd -f -p "$NOMAD_ADDR_http"' \
        'group+=network {' 'group+=port "http" {}' 'group+=}' 'group+=service {' \
        'group+=port = "http"' 'group+=check {' 'group+=type = "tcp"' 'group+=interval = "1s"' \
        'group+=timeout = "1s"' 'group+=}' 'group+=}'
    run_begins web
    eventually mentions "$WORK/said" 'nothing listens on its port'
    open_gate go
    run_ends 0
    mentions "$WORK/said" 'main.0 .* is starting, and check "tcp check 1" has not passed yet: nothing'
    not grep fail "$WORK/said"
}

# shellcheck disable=SC2016 # The task expands it.
test_a_failure_shows_its_cause_and_is_retried() {
    local fragile='test -e "$OUT/mended" || { echo no database >&2; exit 3; }'
    write work "$fragile" job.type=batch "${FAILS_AT_ONCE[@]}"
    run_exits 2 work
    mentions "$WORK/said" 'exited with code 3' '^  no database$'
    # Each path can be used as it stands: one from anywhere, the other from the job's directory.
    mentions "$(sed -n 's/ ends with:$//p' "$WORK/said")" '^no database$'
    mentions "work/$(sed -n 's/ ends with:$//p' work/deployment/cause)" '^no database$'
    write web idle update.auto_revert=true
    run_exits 0 web
    write web "$fragile; idle" update.auto_revert=true update.min_healthy_time=1s \
        update.progress_deadline=0s "${FAILS_AT_ONCE[@]}"
    run_exits 2 web
    mentions "$WORK/said" 'version 1 failed' 'reverted to version 0' '^  no database$'
    eventually prints 1 jq .counts.healthy web/deployment/status.json
    mentions web/deployment/cause '^  no database$' # So a client that looks late finds it too.
    refused ESTALE put web/ctl 'retry --version 0'

    touch "$OUT/mended"
    run_exits 0 work
    mentions "$WORK/said" 'the same as version 0, which has failed; trying it again'
    run_exits 0 web
    health_is web healthy
    holds web/version 1
    echo revert 0 >web/ctl
    run_exits 2 web
    mentions "$WORK/said" 'a revert by hand holds'
}

# shellcheck disable=SC2016 # The task expands it.
test_a_failed_version_that_was_reverted_by_hand_can_be_tried_again() {
    deploy web idle
    write web idle update.progress_deadline=0s "${FAILS_AT_ONCE[@]}" \
        "group+=$(task_block init 'test -e "$OUT/mended"' 'task+=lifecycle { hook = "prestart" }')"
    run_exits 2 web
    not grep 'by hand' "$WORK/said"
    echo revert 0 >web/ctl
    run_exits 2 web
    mentions "$WORK/said" "to try version 1 again: echo revert 1 > $MOUNT/jobs/web/ctl\$"
    holds web/error ''
    touch "$OUT/mended"
    echo revert 1 >web/ctl
    run_exits 0 web
}

test_pauses_canaries_and_newer_versions_have_their_statuses() {
    write web idle update.canary=1
    run_exits 0 web
    write web ': 1; idle' update.canary=1
    run_exits 4 web
    mentions "$WORK/said" '1 of 1 canaries healthy' "echo promote --version 1 > $MOUNT/jobs/web/ctl"
    echo promote >web/ctl
    run_exits 0 web

    write web idle "$(gated never)"
    run_exits 5 web --timeout 100ms
    mentions "$WORK/said" 'timed out; the rollout of version 2 goes on'
    run_begins web
    kill -INT "$runner"
    run_ends 130
    mentions "$WORK/said" 'interrupted; the rollout of version 2 goes on'
    run_begins web
    submit web ': 3; idle' "$(gated never)"
    run_ends 3
    mentions "$WORK/said" 'version 2 was overtaken'
    run_begins web
    touch web/paused
    run_ends 3
    write web idle "$(gated later)"
    run_exits 3 web
    mentions "$WORK/said" 'registered version 4' 'the job is paused'
    rm web/paused
    run_begins web
    rmdir web
    run_ends 3
    mentions "$WORK/said" '^web: the job was removed;'
}

context_switches() {
    grep -h ctxt_switches "/proc/$1"/task/*/status
}

is_asleep() {
    local before
    before=$(context_switches "$1")
    sleep 0.5
    prints "$before" context_switches "$1"
}

test_it_sleeps_and_follows_through_restarts_and_scaling() {
    write web idle "$(gated go)"
    run_begins web
    eventually is_asleep "$runner"
    daemon_stop
    eventually mentions "$WORK/said" 'the daemon has ended'
    daemon_start
    echo 2 >web/count
    eventually mentions "$WORK/said" '0 of 2 healthy'
    daemon_kill
    daemon_start
    open_gate go
    run_ends 0
    mentions "$WORK/said" 'version 0 was rolled out'
}

test_racing_runs_each_know_their_own_version() {
    local i version pids=()
    for i in 1 2 3 4 5 6; do
        spec web idle group.count=0 meta.racer=$i >"$WORK/$i.hcl"
    done
    for i in 1 2 3 4 5 6; do
        "$JOBFS" run --mount "$MOUNT" --detach "$WORK/$i.hcl" >"$WORK/$i.said" &
        pids+=($!)
        put web/count 0 2>/dev/null || true
    done
    for i in 1 2 3 4 5 6; do
        wait "${pids[i - 1]}"
        version=$(sed -n 's/^web: registered version //p' "$WORK/$i.said")
        cmp "$WORK/$i.hcl" "web/versions/$version/spec"
    done
    holds web/version 5
}

terminal() {
    tmux -u -f /dev/null -S "$WORK/tmux" "$@"
}

# screen_shows PATTERN...: with the escapes of its colors.
screen_shows() {
    terminal capture-pane -e -p >"$WORK/screen"
    mentions "$WORK/screen" "$@"
}

# terminal_runs COLUMNS VARIABLE=VALUE...
terminal_runs() {
    terminal kill-session -t run 2>/dev/null || true
    terminal new-session -d -s run -x "$1" -y 20 -c / "trap : INT; stty -g >$WORK/before
        env ${*:2} timeout --foreground $PATIENCE_S $JOBFS run --mount $MOUNT $WORK/web.hcl
        echo exit \$?; stty -g | cmp - $WORK/before && echo sane; sleep $PATIENCE_S"
}

test_a_terminal_gets_live_bars() {
    command -v tmux >/dev/null || skip "tmux is not installed"
    write web idle "$(gated go)" "job+=$(group_block db idle)"
    SHELL=/bin/sh terminal new-session -d -s keeper -c / "sleep $PATIENCE_S"
    terminal_runs 80 LC_ALL=C.UTF-8 NO_COLOR=
    eventually screen_shows $'db +\e\\[32m(█){30}.* 1 of 1 healthy' 'main .*(▒){30}' 'deadline in'
    terminal send-keys C-c
    eventually screen_shows 'the rollout of version 0 goes on' '^sane$'
    not screen_shows 'deadline in'

    terminal_runs 80 TERM=dumb
    eventually screen_shows '^web: group db: 1 of 1 healthy$'
    terminal_runs 30 LC_ALL=C NO_COLOR=1
    eventually screen_shows '^  db   ##### 1 of 1 healthy$' '^  main ===== 0 of 1\.\.\.$'
    terminal send-keys Enter Enter Enter
    open_gate go
    eventually screen_shows '^  main ##### 1 of 1 healthy$' '^exit 0$' '^sane$'
    prints_lines 1 grep main "$WORK/screen"
    not grep $'\e' "$WORK/screen"
    terminal kill-server
}
