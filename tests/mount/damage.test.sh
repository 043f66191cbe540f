# shellcheck shell=bash
# A state folder that is not as its daemon left it.

# commits_are_missed COMMAND...: after kill -9, once COMMAND has harmed the WAL.
commits_are_missed() {
    deploy web idle
    local pid digest
    pid=$(job_pids web)
    daemon_kill
    cp "$STATE/jobfs.db-wal" "$WORK/intact"
    "$@" "$STATE/jobfs.db-wal"
    digest=$(state_digest)

    start_is_refused "$STATE/jobfs.db has lost commits.*jobfs.db-revision.*killed"
    prints "$digest" state_digest
    cp "$WORK/intact" "$STATE/jobfs.db-wal"
    daemon_start
    prints "$pid" task_pid web main.0
}

# garble OFFSET FILE
garble() {
    echo garbage | dd of="$2" bs=1 seek="$1" conv=notrunc status=none
}

test_a_wal_with_a_damaged_header_is_refused() {
    commits_are_missed garble 0
}

test_a_wal_with_a_damaged_commit_is_refused() {
    commits_are_missed garble 30000
}

test_a_missing_wal_is_refused() {
    commits_are_missed rm
}

test_an_older_backup_is_taken_once_that_is_asked_for() {
    deploy old idle
    local pid
    pid=$(job_pids old)
    sqlite3 -readonly "$STATE/jobfs.db" ".backup $WORK/backup.db"
    deploy new idle group.count=2
    daemon_stop
    cp "$WORK/backup.db" "$STATE/jobfs.db"
    start_is_refused 'has lost commits'
    runs new 2

    rm "$STATE/jobfs.db-revision"
    daemon_start
    mentions "$WORK/daemon.log" 'removing 2 allocs that the store does not know'
    eventually runs new 0
    prints "$pid" task_pid old main.0
}

# record_is_refused SQLITE_COMMAND: which decides whether the harm stays in the WAL.
record_is_refused() {
    deploy web idle
    local pid digest
    pid=$(job_pids web)
    daemon_stop
    sqlite3 "$STATE/jobfs.db" "$1" "UPDATE records SET body = replace(body, 'raw_exec', 'raw_exeX')"
    digest=$(state_digest)

    start_is_refused "$STATE/jobfs.db is damaged.*record .* cannot be read"
    prints "$digest" state_digest
    sqlite3 "$STATE/jobfs.db" "UPDATE records SET body = replace(body, 'raw_exeX', 'raw_exec')"
    daemon_start
    prints "$pid" task_pid web main.0
}

test_an_unreadable_record_changes_no_file() {
    record_is_refused '.dbconfig no_ckpt_on_close off'
}

test_an_unreadable_record_in_the_wal_changes_no_file() {
    record_is_refused '.dbconfig no_ckpt_on_close on'
}

test_a_copy_is_refused_while_the_tasks_of_the_original_run() {
    deploy web idle
    local pid digest copy=$WORK/copy
    pid=$(job_pids web)
    daemon_stop
    cp -a "$STATE" "$copy"
    daemon_start
    digest=$(STATE=$copy state_digest)

    STATE=$copy start_is_refused "$copy is a copy.*pid $(parent_pid "$pid")"
    STATE=$copy prints "$digest" state_digest
    prints "$pid" job_pids web

    rmdir web
    eventually prints '' state_pids
    daemon_stop
    rm -r "$STATE"
    mv "$copy" "$STATE"
    daemon_start
    eventually runs web 1
}

test_a_renamed_state_folder_is_no_copy() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    daemon_stop
    mv "$STATE" "$WORK/renamed"
    STATE=$WORK/renamed daemon_start
    prints "$pid" task_pid web main.0
    daemon_stop
    mv "$WORK/renamed" "$STATE"
}
