# shellcheck shell=sh
# What the examples share: a mount to work on, and a transcript that checks itself.
# Set $source to the top of the source tree first.

# shellcheck source=examples/temporary-mount.sh
. "${source:?}/examples/temporary-mount.sh"

own_jobs=

# begin [MOUNT]: goes to jobs/ of MOUNT. Without one it builds jobfs, unless $JOBFS_BUILD names a
# build folder, and mounts it for this script alone. $demo is an ordinary folder, with the job files
# from beside the script; their tasks work in it. All is cleaned up when the script exits.
begin() {
    if [ $# -gt 1 ] || { [ $# -eq 1 ] && [ ! -d "$1/jobs" ]; }; then
        echo "usage: $0 [MOUNT], where MOUNT is where jobfs is mounted" >&2
        exit 2
    fi
    [ $# -eq 1 ] || build
    demo=$(mktemp -d -t jobfs-example.XXXXXX)
    # Unlike bash, dash skips the EXIT trap when a signal ends it.
    trap 'exit 130' HUP INT PIPE TERM
    for file in "$(dirname "$0")"/*.nomad.hcl; do
        sed "s|/srv/demo|$demo|" "$file" >"$demo/${file##*/}"
    done
    if [ $# -eq 1 ]; then
        trap leave EXIT
        mount=$(cd "$1" && pwd)
    else
        mount=$demo/mount
        say "Mount. Tasks would outlive the daemon without --stop-on-exit."
        echo "\$ jobfs mount $mount --state-dir $demo/state --stop-on-exit &"
        temporary_mount "$demo"
    fi
    echo "\$ demo=$demo"
    echo "\$ cd $mount/jobs"
    cd "$mount/jobs" || exit
}

build() {
    if [ -z "${JOBFS_BUILD:-}" ]; then
        JOBFS_BUILD=$source/build-release
        "$source/packaging/install-dependencies" build
        "$source/packaging/build" "$JOBFS_BUILD"
    fi
    "$source/packaging/check-fuse"
}

leave() {
    for job in $own_jobs; do
        [ ! -d "$mount/jobs/$job" ] || rmdir "$mount/jobs/$job"
    done
    rm -rf "$demo"
}

# new_job NAME: fails rather than take over, and later remove, a job that is somebody else's.
new_job() {
    show "mkdir $1"
    own_jobs="$own_jobs $1"
}

say() {
    printf '\n'
    printf '# %s\n' "$@"
}

give_up() {
    echo "$0: $1" >&2
    exit 1
}

transcribe() {
    printf '$ %s\n' "$1"
    status=0
    eval "$1" >"$demo/shown" 2>&1 || status=$?
    cat "$demo/shown"
    return $status
}

# show COMMAND: prints it as if it had been typed, and runs it. It must succeed.
show() {
    transcribe "$1" || give_up "that should have succeeded"
}

# show_failing COMMAND
show_failing() {
    ! transcribe "$1" || give_up "that should have failed"
}

# saw PATTERN...: the last command's output, its lines joined by ";", matches each extended regular
# expression.
saw() {
    for pattern; do
        paste -s -d ';' "$demo/shown" | grep -qE -- "$pattern" ||
            give_up "that should have matched '$pattern'"
    done
}

# soon COMMAND: waits, unseen, until it succeeds.
soon() {
    for _ in $(seq 600); do
        ! eval "$1" >/dev/null 2>&1 || return 0
        sleep 0.05
    done
    give_up "waited in vain for: $1"
}
