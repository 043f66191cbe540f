# shellcheck shell=bash
# Starting the daemon in odd surroundings.

# mount_is_refused DIR STATE_DIR PATTERN
mount_is_refused() {
    local status=0
    timeout 20 "$JOBFS" mount "$1" --state-dir "$2" 2>"$WORK/complaint" || status=$?
    mentions "$WORK/complaint" "$3"
    test $status -eq 1
}

# leaves_nothing DIR PATTERN
leaves_nothing() {
    mkdir -p "$WORK/empty"
    mount_is_refused "$1" "$WORK/new" "$2"
    test ! -e "$WORK/new"
    mount_is_refused "$1" "$WORK/empty" "$2"
    prints '' ls -A "$WORK/empty"
}

test_a_mount_point_that_is_no_directory_leaves_no_state() {
    touch "$WORK/file"
    leaves_nothing "$WORK/file" 'not a directory'
    leaves_nothing "$WORK/file/below" '[Nn]ot a directory'
}

test_a_mount_point_in_use_leaves_no_state() {
    leaves_nothing "$MOUNT" 'another jobfs has it mounted'
    mount_is_refused "$MOUNT" "$STATE" 'state folder .* is in use'
}

test_a_mount_point_that_cannot_be_made_leaves_no_state() {
    needs_namespace
    mkdir "$WORK/frozen"
    mount -t tmpfs -o ro none "$WORK/frozen"
    leaves_nothing "$WORK/frozen/a/b" 'Read-only'
    umount "$WORK/frozen"
}

test_closed_standard_descriptors_do_no_harm() {
    daemon_stop
    "$JOBFS" mount "$MOUNT" --state-dir "$STATE" <&- >&- 2>&- &
    local daemon=$!
    eventually test -d "$MOUNT/jobs"
    prints $'/dev/null\n/dev/null\n/dev/null' readlink "/proc/$daemon/fd/"{0,1,2}
    kill -TERM $daemon
    wait $daemon
}
