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

# flag_is_refused STATUS PATTERN FLAG...
flag_is_refused() {
    local status=0
    timeout 20 "$JOBFS" mount "$WORK/second" --state-dir "$WORK/new" "${@:3}" \
        2>"$WORK/complaint" || status=$?
    mentions "$WORK/complaint" "$2"
    test $status -eq "$1"
}

test_the_address_and_the_host_volumes_are_checked_and_shown() {
    ln -s "$OUT" "$WORK/link"
    flag_is_refused 2 'without a port' --address 127.0.0.1:80
    flag_is_refused 2 'others can reach' --address 0.0.0.0
    flag_is_refused 2 'absolute path' --host-volume data=out
    flag_is_refused 2 twice --host-volume "data=$OUT" --host-volume "data=$OUT"
    flag_is_refused 1 'No such file' --host-volume "data=$WORK/missing"
    flag_is_refused 1 'inside the mount point' --host-volume "data=$WORK/second/jobs"

    daemon_restart --address 0:0::1 --host-volume "data=$WORK/link"
    prints "::1 $OUT" jq -r '"\(.address) \(.volumes.data)"' ../nodes/*/status.json
    mentions ../nodes/*/status "^host volume data: $OUT\$"
}

test_a_daemon_that_cannot_unmount_says_so() {
    needs_namespace
    cd "$WORK" || return
    mount -t tmpfs cover "$MOUNT" # Unmounting the path takes this away instead.
    kill -TERM "$(daemon_pid)"
    daemon_exits 1
    mentions daemon.log 'could not unmount'
    not grep 'jobfs: unmounted' daemon.log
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

test_an_ordinary_user_is_told_what_would_work() {
    needs_namespace
    let_users_mount
    install -d -o nobody "$WORK/home"
    local tries=(as nobody timeout 20 "$WORK/bin/jobfs" mount --state-dir "$WORK/home/state") path
    mkdir "$WORK/roots"
    for path in "$WORK/roots" "$WORK/roots/below"; do
        mentions <("${tries[@]}" "$path" 2>&1 || true) 'Permission denied; .*a folder of your own'
    done
    chmod 600 /dev/fuse # The case's own, from let_users_mount.
    mentions <("${tries[@]}" "$WORK/home/mount" 2>&1 || true) \
        '/dev/fuse.*Permission denied; .*as root.* 0666'
}

test_the_last_line_tells_of_the_tasks() {
    deploy web idle
    daemon_restart --stop-on-exit
    mentions "$WORK/daemon.log" 'unmounted .*; 1 task keeps running$'
    await web healthy
    daemon_restart
    mentions "$WORK/daemon.log" 'unmounted .*; no task is left running$'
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
