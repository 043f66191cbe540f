# shellcheck shell=sh
# A mount that lasts as long as the script that sources this file.

# temporary_mount FOLDER [FLAG...]: mounts on FOLDER/mount with the jobfs of $JOBFS_BUILD, and sets
# $daemon to its pid. When the script exits, the tasks are stopped and FOLDER is deleted.
temporary_mount() {
    temporary_folder=$1
    shift
    # In a session of its own, so that Ctrl-C reaches only the script, which then ends it in order.
    setsid "$JOBFS_BUILD/jobfs" mount "$temporary_folder/mount" \
        --state-dir "$temporary_folder/state" --stop-on-exit "$@" \
        </dev/null >"$temporary_folder/daemon.log" 2>&1 &
    daemon=$!
    trap temporary_unmount EXIT
    until [ -d "$temporary_folder/mount/jobs" ]; do
        if ! kill -0 "$daemon" 2>/dev/null; then
            cat "$temporary_folder/daemon.log" >&2
            exit 1
        fi
        sleep 0.05
    done
}

temporary_unmount() {
    cd / || return
    if kill "$daemon" 2>/dev/null; then
        wait "$daemon" || cat "$temporary_folder/daemon.log" >&2
    fi
    # Outside the usual temporary folders, root's daemon has made it immutable.
    chattr -i "$temporary_folder/mount" 2>/dev/null || true
    rm -rf --one-file-system "$temporary_folder"
}
