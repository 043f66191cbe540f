# shellcheck shell=bash
# A mount that lasts as long as the script that sources this file.

# temporary_mount FOLDER [FLAG...]: mounts on FOLDER/mount with the jobfs of $JOBFS_BUILD, and sets
# $daemon to its pid. When the script exits, the tasks are stopped and FOLDER is deleted.
temporary_mount() {
    temporary_folder=$1
    # In a session of its own, so that Ctrl-C reaches only the script, which then ends it in order.
    setsid "$JOBFS_BUILD/jobfs" mount "$1/mount" --state-dir "$1/state" --stop-on-exit "${@:2}" \
        </dev/null >"$1/daemon.log" 2>&1 &
    daemon=$!
    trap temporary_unmount EXIT
    until [[ -d $1/mount/jobs ]]; do
        if ! kill -0 "$daemon" 2>/dev/null; then
            cat "$1/daemon.log" >&2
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
    rm -rf --one-file-system "$temporary_folder"
}
