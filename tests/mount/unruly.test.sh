# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Tasks, readers and clocks that behave badly. A case begins with `bystander_deploy`, ends with
# `no_harm_is_done`, and has `acknowledge` write in between.

# Heads a script. Whatever the task forks holds the lock too, so it tells of any process of the slot.
readonly CLAIM='exec 9>"$OUT/slot.$NOMAD_JOB_NAME.$NOMAD_ALLOC_INDEX"
    flock -n 9 || note twice; note "start $NOMAD_JOB_NAME"'
readonly N_WAITERS=200

bystander_deploy() {
    deploy bystander "$CLAIM; idle"
    eventually noted 1 'start bystander'
    mkdir ledger
    N_WRITES=0
}

# A write and a read that the mount must answer.
acknowledge() {
    timeout "$PATIENCE_S" tee "$MOUNT/jobs/ledger/secrets/$((N_WRITES + 1))" <<<kept >/dev/null
    ((++N_WRITES))
    prints healthy timeout "$PATIENCE_S" head -n 1 "$MOUNT/jobs/bystander/deployment/status"
}

no_harm_is_done() {
    local slot
    acknowledge
    daemon_kill
    daemon_start
    prints_lines $N_WRITES cat ledger/secrets/*
    health_is bystander healthy
    noted 1 'start bystander'
    jobs_remove
    for slot in "$OUT"/slot.*; do
        eventually flock -n "$slot" true
    done
    noted 0 twice
}

# is_vacant JOB: no process of its first slot is left.
is_vacant() {
    flock -n "$OUT/slot.$1.0" true
}

# ---- Tasks ----

has_rotated_twice() {
    compgen -G "$STATE/allocs/$1/task.app/stdout.[1-9]*" >/dev/null &&
        ! compgen -G "$STATE/allocs/$1/task.app/stdout.0" >/dev/null
}

test_a_flood_of_output_stays_within_its_files() {
    bystander_deploy
    deploy flood "$CLAIM; tr -d '\n' </dev/zero >&2 & exec yes 0123456789" \
        logs.max_files=2 logs.max_file_size=1
    local id
    id=$(alloc_id flood main.0)
    eventually has_rotated_twice "$id"
    acknowledge
    daemon_kill
    daemon_start
    acknowledge
    touch flood/paused
    await flood paused
    is_vacant flood
    prints 0123456789 sed -n '$!{/^0123456789$/!p};1p' "../allocs/$id/stdout"
    (($(du -sk "$STATE/allocs/$id" | cut -f 1) < 2 * 2 * 2 * 1024))
    noted 1 'start flood'
    no_harm_is_done
}

test_a_task_that_ignores_every_signal_is_gone_before_its_successor() {
    local deaf="trap '' \$(seq 64) 2>/dev/null; $CLAIM; setsid sleep 600 & kill -STOP \$!; idle"
    bystander_deploy
    deploy deaf "$deaf" task.kill_timeout=300ms
    eventually noted 1 'start deaf'
    submit deaf "$deaf # 2" task.kill_timeout=300ms
    acknowledge
    daemon_kill
    daemon_start
    settle deaf
    eventually noted 2 'start deaf'
    no_harm_is_done
}

# Its worker is one process at a time: each forks, exits, and leaves a new session to its child. It
# adds a byte to a file for each, and gives up after a minute.
forks_without_pause() {
    local hop='use POSIX; $SIG{$_} = "IGNORE" for qw(INT TERM); $end = time + 60; fork and exit sleep 60;
        while (time < $end) { syswrite STDOUT, "."; fork and POSIX::_exit 0; setsid }'
    local beats=$OUT/beats size
    bystander_deploy
    deploy hopper "$CLAIM; exec perl -e '$hop' >>\"\$OUT/beats\"" task.kill_timeout=100ms \
        job.on_pause=freeze restart.attempts=9
    eventually test -s "$beats"
    acknowledge

    touch hopper/paused
    await hopper paused
    size=$(stat -c %s "$beats")
    throughout 200 prints "$size" stat -c %s "$beats"
    rm hopper/paused
    eventually not prints "$size" stat -c %s "$beats"

    local n_starts
    for n_starts in 2 3 4; do
        kill -KILL "$(parent_pid "$(task_pid hopper main.0)")"
        eventually noted $n_starts 'start hopper'
        noted 0 twice
        size=$(stat -c %s "$beats")
        eventually not prints "$size" stat -c %s "$beats"
        await hopper healthy
    done
    rmdir hopper
    timeout "$PATIENCE_S" cat ../removed/hopper/wait >/dev/null
    is_vacant hopper
    no_harm_is_done
}

test_a_task_that_forks_without_pause_is_caught_in_its_cgroup() {
    needs_namespace
    needs_cgroups
    forks_without_pause
}

test_a_task_that_forks_without_pause_is_caught_without_cgroups() {
    needs_namespace
    daemon_stop
    local folder
    for folder in $(findmnt -rno TARGET -t cgroup,cgroup2); do
        mount -o remount,bind,ro "$folder"
    done
    CGROUPS='' daemon_start
    mentions "$MOUNT"/nodes/*/status 'limits are not enforced'
    # With these, it has moved on many times before /proc has been read once.
    perl -e 'for (1 .. 200) { fork or last } sleep 100' &
    CGROUPS='' forks_without_pause
}

# ---- Tasks that use the mount ----

test_a_task_may_have_its_command_and_its_folder_in_the_mount() {
    bystander_deploy
    mkdir inside inside/work
    cp /bin/dash inside/shell
    chmod +x inside/shell
    deploy inside "$CLAIM; echo made >file; note \"\$(cat file)\"; idle" \
        "config.command=$MOUNT/jobs/inside/shell" "config.work_dir=$MOUNT/jobs/inside/work"
    eventually noted 1 made
    holds inside/work/file made
    acknowledge
    daemon_restart
    acknowledge
    noted 1 'start inside'

    # Scratch files went with the daemon.
    echo restart >inside/allocs/main.0/ctl
    eventually word_is inside/allocs/main.0/status failed
    is_vacant inside
    no_harm_is_done
}

is_reading() {
    pgrep -fx "cat $MOUNT/jobs/reader/status"
}

test_a_task_that_reads_the_mount_outlives_a_stopped_and_a_killed_daemon() {
    bystander_deploy
    deploy reader "$CLAIM; exec 8<'$MOUNT/summary'; cd '$MOUNT/jobs'
        while sleep 0.05; do cat '$MOUNT/jobs/reader/status' >/dev/null && note read; done"
    eventually not noted 0 read

    # Its shim needs no daemon to end it, even while it waits for one.
    local pid
    pid=$(task_pid reader main.0)
    kill -STOP "$(daemon_pid)"
    eventually is_reading
    kill -TERM "$(parent_pid "$pid")"
    eventually is_vacant reader
    kill -CONT "$(daemon_pid)"
    eventually noted 2 'start reader'
    acknowledge

    kill -STOP "$(daemon_pid)"
    eventually is_reading
    daemon_kill
    daemon_start
    echo restarted >>"$OUT/notes"
    eventually prints read tail -n 1 "$OUT/notes"
    noted 2 'start reader'
    no_harm_is_done
}

test_a_task_that_waits_for_its_own_end_is_frozen_and_stopped() {
    bystander_deploy
    deploy selfish "$CLAIM; exec cat '$MOUNT/jobs/selfish/deployment/wait.complete'" \
        job.on_pause=freeze task.kill_signal=SIGCHLD task.kill_timeout=100ms
    eventually grep -q '(cat) S' "/proc/$(task_pid selfish main.0)/stat"
    touch selfish/paused
    await selfish paused
    acknowledge
    rm selfish/paused
    await selfish healthy
    no_harm_is_done
}

# ---- Waiters and handles ----

# crowd_park FILE: sets WAITERS to their pids.
crowd_park() {
    local i
    WAITERS=()
    for ((i = 0; i < N_WAITERS; i++)); do
        env -C / --default-signal=INT cat "$MOUNT/jobs/$1" >>"$WORK/crowd.output" 2>&1 &
        WAITERS+=($!)
    done
    eventually crowd_is_parked
    acknowledge
}

crowd_is_parked() {
    local stats=("${WAITERS[@]/#//proc/}")
    prints_lines $N_WAITERS grep -lF '(cat) S' "${stats[@]/%//stat}"
}

# crowd_ends STATUS
crowd_ends() {
    local pid status
    for pid in "${WAITERS[@]}"; do
        wait "$pid" 2>/dev/null && status=0 || status=$?
        ((status == $1)) || fail "a waiter ended with $status, not $1"
    done
}

test_200_waiters_are_released_by_signals_and_by_success() {
    bystander_deploy
    submit slow "$CLAIM; gate done" job.type=batch
    crowd_park slow/deployment/wait
    kill -INT "${WAITERS[@]}"
    crowd_ends 130
    crowd_park slow/deployment/wait
    { kill -KILL "${WAITERS[@]}" && crowd_ends 137; } 2>/dev/null
    crowd_park slow/deployment/wait
    open_gate 'done'
    crowd_ends 0
    prints $N_WAITERS grep -cx complete "$WORK/crowd.output"
    noted 1 'start slow'
    no_harm_is_done
}

test_200_waiters_are_released_by_unmounting() {
    needs_namespace
    bystander_deploy
    crowd_park bystander/deployment/wait.paused
    daemon_stop
    crowd_ends 1
    daemon_start

    crowd_park bystander/deployment/wait.paused
    not umount --force "$MOUNT" # This shell keeps it busy, but the connection is cut.
    crowd_ends 1
    daemon_exits 1
    mentions "$WORK/daemon.log" 'could not unmount'
    daemon_start
    no_harm_is_done
}

test_unmounting_under_open_handles_loses_nothing_and_commits_no_half() {
    bystander_deploy
    deploy web "$CLAIM; idle"
    local count half log
    exec {count}>web/count {half}>web/spec {log}<web/allocs/main.0/stdout
    echo 'job "web" {' >&"$half"
    cd "$WORK" || return
    refused EBUSY fusermount3 -u "$MOUNT"
    acknowledge

    # A lazy unmount leaves the daemon to those who have handles.
    fusermount3 -uz "$MOUNT"
    echo 2 >&"$count"
    exec {count}>&- {half}>&- {log}<&-
    daemon_exits 0
    daemon_start
    holds web/count 2
    cmp web/spec "$WORK/web.hcl"

    exec {count}>web/count {half}>web/spec {log}<web
    echo 'job "web" {' >&"$half"
    daemon_restart
    not eval 'echo 3 >&"$count"'
    exec {count}>&- {half}>&- {log}<&-
    holds web/count 2
    cmp web/spec "$WORK/web.hcl"
    eventually noted 2 'start web'
    no_harm_is_done
}

test_the_kernel_lets_go_of_names_that_are_spent() {
    deploy web idle
    local round
    for round in {1..8}; do
        submit once "true $round" job.type=batch
        stat "web/count@$round"{00..99} >/dev/null
        settle once
        ls -lR "../allocs/$(alloc_id once main.0)" >/dev/null
        rmdir once
    done
    # Only growth brings a round, so this goes on adding names.
    eventually holds_few_inodes
}

holds_few_inodes() {
    local n_used
    stat "web/count@$RANDOM"{00..49} >/dev/null
    n_used=$(df --output=iused "$MOUNT" | tail -n 1)
    ((n_used > 0 && n_used < 200))
}

# ---- Descriptors ----

# daemon_restart_with_limit SOFT:HARD
daemon_restart_with_limit() {
    printf '#!/bin/sh\nexec prlimit --nofile=%s "%s" "$@"\n' "$1" "$JOBFS" >"$WORK/limited"
    chmod +x "$WORK/limited"
    JOBFS=$WORK/limited daemon_restart
}

test_more_tasks_run_than_the_soft_limit_on_descriptors() {
    daemon_restart_with_limit 32:1024
    bystander_deploy
    deploy web "$CLAIM"'; note "limit $(ulimit -n)"; idle' group.count=40
    eventually noted 40 'limit 32'
    daemon_restart_with_limit 32:1024
    health_is web healthy
    noted 40 'start web'
    no_harm_is_done
}

test_the_hard_limit_on_descriptors_is_named_and_leaves_the_mount_working() {
    daemon_restart_with_limit 32:80
    bystander_deploy
    submit web "$CLAIM; echo up; idle" group.count=70 restart.delay=2s restart.attempts=100
    eventually mentions web/deployment/status 'hard limit of 80 open files'
    acknowledge
    eventually grep -qx up web/allocs/main.*/stdout
    daemon_restart_with_limit 32:1024
    await web healthy
    eventually noted 70 'start web'

    # A daemon that could not reach them all does not begin.
    daemon_stop
    start_is_refused '71 tasks .*hard limit of 80 open files' prlimit --nofile=80:80
    daemon_start
    no_harm_is_done
}

# ---- The wall clock ----

# is_dated OFFSET: what the daemon does now bears that date.
is_dated() {
    acknowledge
    [[ $(tail -n 1 ledger/events) == "$(date -ud "$1" +%F)"* ]]
}

test_the_wall_clock_steps_either_way() {
    clock_skew +0
    JOBFS=$WORK/skewed daemon_restart
    bystander_deploy
    deploy once "$CLAIM" job.type=batch
    submit tick 'note "tick $JOBFS_RUN"' job.type=batch 'job+=periodic { cron = "* * * * * * *" }'
    eventually not noted 0 tick

    clock_skew -2d
    eventually is_dated '-2 days'
    local n_ticks
    eventually prints 0 jq '[.runs[] | select(.status != "complete")] | length' tick/status.json
    n_ticks=$(notes tick | wc -l)
    throughout 1200 noted "$n_ticks" tick

    clock_skew +2d
    eventually is_dated '+2 days'
    echo 1 >tick/count # A timer would hear of a real step.
    eventually not noted "$n_ticks" tick
    deploy web "$CLAIM; idle"

    # All that was recorded now lies ahead.
    clock_skew +0
    eventually is_dated now
    deploy web "$CLAIM; idle # 2" group.count=2
    kill -KILL "$(task_pid web main.0)"
    eventually noted 4 'start web'
    await web healthy
    health_is once complete
    noted 1 'start once'
    (($(notes tick | wc -l) < n_ticks + 100))
    prints '' eval 'notes tick | sort | uniq -d'
    no_harm_is_done
}
