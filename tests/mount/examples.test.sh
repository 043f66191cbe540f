# shellcheck shell=bash
# The examples of the docs. Each checks what it shows; these see that it leaves nothing.

# example_runs NAME [MOUNT]: its transcript goes to the notes, which a failed case prints.
example_runs() {
    mkdir "$WORK/tmp"
    TMPDIR=$WORK/tmp "$SOURCE/examples/$1/run" "${@:2}" >"$OUT/notes" 2>&1
    mentions "$OUT/notes" '^\$ rm -r '
    prints '' ls -A "$WORK/tmp"
    prints '' ls "$MOUNT/jobs"
}

test_gradual_batch() {
    example_runs gradual-batch "$MOUNT"
}

test_one_run_at_a_time() {
    example_runs one-run-at-a-time "$MOUNT"
}

test_scale_during_deploy() {
    example_runs scale-during-deploy "$MOUNT"
}

test_pause() {
    example_runs pause "$MOUNT"
}

test_preempted_canary() {
    example_runs preempted-canary "$MOUNT"
}

test_nginx() {
    example_runs nginx "$MOUNT"
}

test_nightly_backup() {
    example_runs nightly-backup "$MOUNT"
}

test_work_queue() {
    example_runs work-queue "$MOUNT"
}

test_migration() {
    example_runs migration "$MOUNT"
}

test_without_a_mount_an_example_makes_its_own() {
    example_runs preempted-canary
    not grep -szF "NOMAD_ALLOC_DIR=$WORK/tmp/" /proc/[0-9]*/environ
    not grep -F "$WORK/tmp/" /proc/self/mountinfo
}

test_an_example_that_finds_a_name_taken_removes_only_its_own_jobs() {
    deploy shop idle
    local pid
    pid=$(task_pid shop main.0)
    refused EEXIST "$SOURCE/examples/pause/run" "$MOUNT"
    prints shop ls
    prints "$pid" job_pids shop
}
