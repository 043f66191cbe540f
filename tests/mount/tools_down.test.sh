# shellcheck shell=bash
# Writes to the mount point while jobfs is down.

# Goes on with a mount point that is in no temporary folder, and that goes with the namespace.
lasting_mount_point() {
    needs_namespace
    daemon_stop
    mount -t tmpfs -o mode=755 none /run
    MOUNT=/run/jobfs
}

test_root_makes_it_immutable_but_only_while_it_is_empty() {
    lasting_mount_point
    mkdir "$MOUNT"
    chattr +i "$MOUNT" || skip "tmpfs has no immutable flag before Linux 6.0"
    chattr -i "$MOUNT"
    daemon_start
    daemon_kill
    umount -l "$MOUNT"
    refused EPERM mkdir -p "$MOUNT/jobs/web"
    daemon_start
    daemon_stop
    refused EPERM mkdir -p "$MOUNT/jobs/web"

    mentions daemon.log "run .chattr -i $MOUNT."
    chattr -i "$MOUNT"
    touch "$MOUNT"/{mine,yours}
    daemon_start
    mentions "$WORK/daemon.log" 'warning: .* such as .(mine|yours). \(2 in all\).* no effect'
    daemon_stop
    rm -r "$MOUNT"
}

slips_fail() {
    refused "$1" mkdir "$MOUNT/jobs/web"
    refused "$1" put "$MOUNT/jobs/web/count" 5
}

test_root_can_delete_a_temporary_one() {
    needs_root
    daemon_stop
    mentions daemon.log "while jobfs is down, $MOUNT is an ordinary folder.* temporary"
    slips_fail ENOENT
    daemon_start
    daemon_kill
    slips_fail ENOTCONN
    daemon_start
    daemon_stop
    slips_fail ENOENT

    echo 5 >"$MOUNT/count"
    daemon_start
    mentions "$WORK/daemon.log" 'warning: .* such as .count.'
    daemon_stop
    rm -r "$MOUNT"
}

# An ordinary user's daemon.
user_mounts() {
    setpriv --reuid nobody --regid nogroup --clear-groups "$WORK/bin/jobfs" mount "$home/mount" \
        --state-dir "$home/state" 2>>"$WORK/daemon.log" &
    daemon=$!
    eventually as nobody test -e "$home/mount/summary"
}

test_another_user_takes_the_write_permission_away() {
    needs_namespace
    needs_mtab
    local home=$WORK/home daemon
    let_users_mount
    install -d -o nobody "$home"

    user_mounts
    kill -KILL "$daemon"
    wait "$daemon" 2>/dev/null || true
    as nobody fusermount3 -uz "$home/mount"
    refused EACCES as nobody mkdir -p "$home/mount/jobs/web"
    user_mounts
    kill -TERM "$daemon"
    wait "$daemon"
    refused EACCES as nobody mkdir -p "$home/mount/jobs/web"
    mentions "$WORK/daemon.log" "run .chmod u\+w $home/mount."
    as nobody rmdir "$home/mount"
}
