# shellcheck shell=bash disable=SC2016,SC2034 # Tasks expand the scripts; topics use them.
# tests/mount/scheduling.sh: what the topics on batch runs, canaries and nodes add to lib.sh.

# A service that runs as one process. `releases` tells which env.RELEASE each has.
readonly SERVING='note "start $RELEASE"; idle'

# A batch task that works until the gate named by its env.RELEASE is open.
readonly WORKING='trap "note stopped $RELEASE; exit 1" INT
note "begin $RELEASE"; gate "$RELEASE"; note "end $RELEASE"'

# The folder of the only node.
node() {
    realpath -e "$MOUNT"/nodes/*/
}

node_name() {
    basename "$(node)"
}

# reach FILE: reads a `wait` file, and keeps what it gave in $WORK/reached.
reach() {
    timeout "$PATIENCE_S" cat "$1" >"$WORK/reached"
}

# releases JOB: the $RELEASE of each of its processes, sorted, on one line.
releases() {
    local pid
    for pid in $(job_pids "$1"); do
        sed -zn 's/^RELEASE=//p' "/proc/$pid/environ" 2>/dev/null | tr '\0' '\n'
    done | sort | paste -s -d ' '
}

# serves JOB RELEASES: waits until exactly those run.
serves() {
    eventually prints "$2" releases "$1"
}

# noted_in_order LINE...: they are all that tasks have written.
noted_in_order() {
    prints "$(printf '%s\n' "$@")" notes
}
