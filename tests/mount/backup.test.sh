# shellcheck shell=bash
# jobfs backup and jobfs restore, on SQLite.

# shellcheck source=tests/mount/lib/backup.sh
. "$SOURCE/tests/mount/lib/backup.sh"

backup() {
    "$JOBFS" backup "${1:-$WORK/backup}" --state-dir "$STATE"
}

restore() {
    "$JOBFS" restore "${1:-$WORK/backup}" --state-dir "${2:-$STATE}"
}

# The store is lost, and the tasks are not.
store_replace() {
    daemon_stop
    rm "$STATE"/jobfs.db*
    restore "$@" >"$WORK/said"
}

is_greater() {
    (($1 > $2)) || mismatch "$1 is not above $2"
}

test_everything_comes_back_and_tasks_are_kept() {
    deploy web 'echo hello; idle' group.count=2
    submit work 'note began; gate go; note ended' job.type=batch
    submit nightly 'note launched' job.type=batch 'job+=periodic { crons = ["0 0 1 1 *"] }'
    submit queue 'note dispatched' job.type=batch 'job+=parameterized {}'
    deploy once 'note once' job.type=sysbatch
    put once/paused 'by hand'
    printf 'a\0\377"' >"$WORK/secret"
    cp "$WORK/secret" queue/secrets/key
    local i pid revision
    for i in {1..10}; do put web/count $((2 + i % 2)) && put queue/count $((1 + i % 2)); done
    await web healthy
    eventually runs web 2
    eventually noted 1 began
    pid=$(task_pid web main.0)
    cp "$MOUNT/events" "$WORK/events"
    install -m 644 /dev/null "$WORK/backup"

    backup 2>"$WORK/said"
    mentions "$WORK/said" 'saved 5 jobs and 1 node'
    prints 600 stat -c %a "$WORK/backup"
    head -n -1 "$WORK/backup" | reseal | cmp - "$WORK/backup"
    put web/count " 2"
    revision=$(cat web/revision)
    store_replace
    mentions "$WORK/said" '^restored 5 jobs and 1 node' '^paused: nightly queue work$'
    daemon_start

    begins_with "$MOUNT/events" "$WORK/events"
    cmp web/spec "$WORK/web.hcl"
    cmp queue/secrets/key "$WORK/secret"
    health_is web healthy
    prints "$pid" task_pid web main.0
    holds web/allocs/main.0/stdout hello
    holds once/paused 'by hand'
    mentions nightly/paused '^restored from a backup of'
    mentions work/events 'paused the job: restored from a backup'
    await work paused
    open_gate go
    throughout 200 noted 0 ended
    rm work/paused once/paused
    settle work
    settle once
    noted 1 began
    noted 1 once

    rmdir web && mkdir web
    is_greater "$(cat web/revision)" "$revision"
}

test_an_old_backup_repeats_no_batch_work_and_leaves_no_service_dead() {
    local no_second_chance=(reschedule.attempts=0 reschedule.unlimited=false) pid
    deploy stopped idle "${no_second_chance[@]}"
    deploy removed idle "${no_second_chance[@]}"
    deploy restarted idle
    submit ended 'note ended; gate go' job.type=batch
    submit gone 'note gone; gate go' job.type=batch
    eventually noted 2 .
    eventually task_pid ended main.0
    eventually task_pid gone main.0
    backup

    open_gate go
    settle ended
    settle gone
    put stopped/count 0
    pid=$(task_pid restarted main.0)
    put restarted/allocs/main.0/ctl restart
    eventually not prints "$pid" task_pid restarted main.0
    local gone
    gone=$(alloc_id gone main.0)
    rmdir removed
    eventually runs stopped 0
    eventually runs removed 0
    store_replace
    rm -r "$STATE/allocs/$gone"*
    daemon_start

    eventually runs stopped 1
    eventually runs removed 1
    await restarted healthy
    pid=$(task_pid restarted main.0)
    put restarted/allocs/main.0/ctl restart
    eventually not is_alive "$pid"
    rm ended/paused gone/paused
    await ended complete
    await gone failed
    mentions gone/deployment/status 'may have done its work'
    noted 1 ended
    noted 1 gone
    put gone/ctl retry
    await gone complete
    noted 2 gone
}

test_the_time_since_the_backup_counts_against_no_deadline() {
    submit work 'gate go' job.type=batch group.max_run_duration=1h
    submit web idle job.type=system update.healthy_deadline=6m update.progress_deadline=1h \
        "group+=$(task_block first 'gate go' 'task+=lifecycle { hook = "prestart" }')"
    eventually task_pid work main.0
    eventually task_pid web "main.$(ls "$MOUNT/nodes")" first
    put "$MOUNT/nodes/$(ls "$MOUNT/nodes")/drain" deadline=1h
    backup
    # The same backup, had it been taken 50 minutes ago, and again two hours ago.
    local ago
    for ago in 3000000 7200000; do
        head -n -1 "$WORK/backup" |
            perl -pe "s/(_at_ms\":)(\\d{13})/\$1.(\$2-$ago)/ge" | reseal >"$WORK/older"
        store_replace "$WORK/older"
        daemon_start
        mentions web/deployment/status 'deadline in (1h|59m)'
        not grep -E 'healthy_deadline|stopping' web/events work/events
    done
    rm work/paused "$MOUNT"/nodes/*/drain
    open_gate go
    settle work
}

test_a_file_that_is_not_whole_is_refused_before_anything_is_written() {
    deploy web idle
    backup
    cd "$WORK" || return
    head -c 1000 backup >start
    head -n -1 backup >endless
    cat backup backup >twice
    sed 's/"count":1/"count":9/' backup >altered
    sed 3d backup >shortened
    sed '1s/backup":1/backup":2/' backup >newer
    sed '1s/format":1/format":2/' backup >newer-store
    head -n -1 backup | grep -v '^{"kind":"spec"' | reseal >unsound
    head -n -1 backup | sed 2p | reseal >doubled
    sed '1i # kept from Monday' backup >headed
    gzip -k backup
    : >empty
    local row
    while read -r row; do
        complains "^jobfs: .*$row" restore "${row%%[ :]*}" new
        test ! -e new
    done <<-EOT
	start is cut off
	endless is cut off
	twice is damaged or was altered
	altered is damaged or was altered
	shortened is damaged or was altered
	headed was altered
	newer has format 2, newer
	newer-store has store format 2, newer
	unsound cannot be restored: its record job/
	doubled cannot be restored: .* twice
	backup.gz is not a jobfs backup but compressed
	state/jobfs.db is not a jobfs backup but an SQLite
	web.hcl is not a jobfs backup
	/dev/zero is not a jobfs backup
	empty is empty
	missing: No such file
	EOT
    sed 's/$/\r/' backup | restore - new
    STATE=new backup - | grep -q '"name":"web"'
}

test_only_an_empty_store_without_a_daemon_is_restored_into() {
    deploy web idle
    backup
    complains 'in use by another jobfs' restore
    daemon_stop
    complains 'jobfs.db is not empty, and was left as it is' restore
    restore "$WORK/backup" "$WORK/new"
    complains 'this backup was restored into it' restore "$WORK/backup" "$WORK/new"
    daemon_start
    health_is web healthy
    not grep restored web/events
}

test_an_interrupted_restore_is_no_store_and_can_be_repeated() {
    deploy web idle
    local pid
    pid=$(task_pid web main.0)
    backup
    padded "$WORK/backup" 1500 2000 >"$WORK/large"
    daemon_stop
    rm "$STATE"/jobfs.db*
    complains 'has not finished, and can be run again' \
        prlimit --fsize=1000000 "$JOBFS" restore "$WORK/large" --state-dir "$STATE"
    start_is_refused 'restore that has not finished'
    complains 'restore that has not finished' backup "$WORK/other"
    restore
    daemon_start
    prints "$pid" task_pid web main.0
    backup
    not grep pad1 "$WORK/backup"
}

test_a_backup_that_fails_leaves_the_older_one_and_creates_nothing() {
    deploy web idle
    mkdir "$WORK/kept"
    cd "$WORK/kept" || return
    backup old
    cp old ../copy
    complains 'cannot write old: File too large' \
        bash -c 'prlimit --fsize=1000 "$@" 2>&1' - "$JOBFS" backup old --state-dir "$STATE"
    complains 'there is no store at' "$JOBFS" backup old --state-dir nowhere
    complains 'cannot write /dev/full: No space' backup /dev/full
    complains 'belongs to the store itself' backup "$STATE/jobfs.db"
    prints old ls -A
    cmp old ../copy

    ln -s old link
    daemon_stop
    local before
    before=$(state_digest)
    backup "$WORK/kept/link"
    prints "$before" state_digest
    test -L kept/link
    not cmp kept/old copy
}

test_backups_beside_a_writer_are_each_of_one_moment() {
    spec web idle group.count=0 meta.N=0 >"$WORK/web.hcl"
    mkdir web
    cp "$WORK/web.hcl" web/spec
    local i writer
    for ((i = 1; ; i++)); do
        [[ ! -e $WORK/enough ]] || break
        sed "s/N = 0/N = $i/" "$WORK/web.hcl" >web/spec
    done &
    writer=$!
    for i in {1..5}; do
        backup - | restore - "$WORK/new$i"
    done
    touch "$WORK/enough"
    wait $writer
    is_greater "$(cat web/version)" 1
}
