# shellcheck shell=bash
# tests/docs/lib.sh: types a `console` block of the manual into the shell of a case.
#
# A case is written as tests/mount/lib.sh says. It sets the scene that the page takes for granted,
# and then names the block by its page and heading; a heading's second block has ":2" after that.
#
#     test_scaling() {
#         deploy web idle
#         before 'cat web/deployment/status' await web healthy
#         transcript docs/scaling.md#up
#     }
#
# Each command must print what the page shows, on either stream, and may fail only if the page shows
# some output. `...` stands for any text in a line, or alone for any lines. Instants, ids, pids,
# countdowns and the like may differ: see VARYING in transcript.py. A state that would pass must
# be held still, as by a `gate`. A block that cannot run here goes in the file `exempt`.
#
# /run/jobfs and /var/lib/jobfs stand for the case's mount and state folder, and ~, /etc/jobfs and
# /srv for folders in $WORK. `jobfs mount DIR FLAG... &` replaces the case's daemon, and returns once
# the mount answers. In a cluster a prompt such as `n1#` names the host, and else $HOST does.

export HOME=$WORK
HOST=
ABRIDGED=false
declare -A PRELUDES=() STAND_INS=([/etc/jobfs]=$WORK/etc [/srv/]=$WORK/srv/)

# before START COMMAND...: runs it unseen, ahead of the next command that begins with START.
before() {
    PRELUDES[$1]+="$(printf '%q ' "${@:2}")&& "
}

# stands_for TEXT REPLACEMENT: in the page's commands and output.
stands_for() {
    STAND_INS[$1]=$2
}

# For a page that leaves all output out: each command must succeed, and what it prints is noted.
abridged() {
    ABRIDGED=true
}

# listing NAME: prints an `hcl` block, which is named as a transcript is.
listing() {
    docs_py transcript listing "$1"
}

# example_files EXAMPLE: copies its job files to $WORK, as JOB.hcl, with short waits.
example_files() {
    local file
    for file in "$SOURCE/examples/$1"/*.nomad.hcl; do
        sed -E "s|/srv/demo|$WORK|; /stagger|min_healthy_time/s/\".*\"/\"50ms\"/" "$file" \
            >"$WORK/$(basename "$file" .nomad.hcl).hcl"
    done
}

# register JOB: from $WORK/JOB.hcl.
register() {
    mkdir "$MOUNT/jobs/$1"
    cp "$WORK/$1.hcl" "$MOUNT/jobs/$1/spec"
}

transcript() {
    local _steps _i
    docs_py transcript steps "$1" >"$WORK/steps"
    mapfile -d '' _steps <"$WORK/steps"
    for ((_i = 0; _i < ${#_steps[@]}; _i += 3)); do
        step_run "${_steps[@]:_i:3}" || fail "in $1, at: ${_steps[_i + 1]}"
    done
    ((${#PRELUDES[@]} == 0)) || fail "no command of $1 begins with: ${!PRELUDES[*]}"
}

# counterpart ROW N: runs the Nth command in that row of docs/nomad.md, from the top of the mount.
# Its words in capitals are variables. `shows PATTERN...` then checks what it printed.
counterpart() {
    local _command
    _command=$(docs_py nomad "$@")
    cd "$MOUNT" || return
    _command=${_command/#jobfs mount/mount_anew}
    eval "${_command/#etcdctl/etcd_ctl}" >"$WORK/shown" 2>&1 ||
        fail "in docs/nomad.md, this failed: $_command: $(<"$WORK/shown")"
}

shows() {
    mentions "$WORK/shown" "$@"
}

docs_py() {
    PYTHONUTF8=1 python3 -BS "$SOURCE/tests/docs/$1.py" "${@:2}"
}

state_folder() {
    if $CLUSTER; then host_state "$HOST"; else echo "$STATE"; fi
}

localized() {
    local text=$1 original
    for original in "${!STAND_INS[@]}"; do
        text=${text//"$original"/"${STAND_INS[$original]}"}
    done
    text=${text//\/run\/jobfs/"$MOUNT"}
    printf '%s\n' "${text//\/var\/lib\/jobfs/"$(state_folder)"}"
}

preludes_run() {
    local _start
    for _start in "${!PRELUDES[@]}"; do
        [[ $1 == "$_start"* ]] || continue
        eval "${PRELUDES[$_start]}true" || return
        unset 'PRELUDES[$_start]'
    done
}

# step_run HOST COMMAND OUTPUT. The underscores keep its variables apart from those of the page.
step_run() {
    local _command _output _status=0
    HOST=${1:-$HOST}
    ! $CLUSTER || MOUNT=$(host_mount "$HOST")
    preludes_run "$2" || return
    _command=$(localized "$2")
    [[ $_command != 'jobfs mount '*' &' ]] || _command="mount_anew ${_command:12:-2}"
    _output=$(mktemp -p "$WORK")
    eval "$_command" >"$_output" 2>&1 || _status=$?
    if $ABRIDGED && [[ -z $3 ]]; then
        cat "$_output" >>"$OUT/notes"
    else
        docs_py transcript compare "$(localized "$3")" "$(<"$_output")" || return
    fi
    [[ $_status == 0 || -n $3 ]] || mismatch "it failed with $_status, and the page does not show it"
}

# mount_anew DIR FLAG...
mount_anew() {
    local folder=$PWD
    [[ $1 == "$MOUNT" ]] || mismatch "a transcript mounts at /run/jobfs, not $1" || return
    if $CLUSTER; then host_start_alone "$HOST" "${@:2}"; else daemon_restart "${@:2}"; fi
    cd "$folder" || return
}

jobfs() {
    local words=("$@") host=()
    [[ $1 != @(mount|backup|restore) || $* == *--state-dir* ]] || words+=(--state-dir "$(state_folder)")
    ! $CLUSTER || host=(host_exec "$HOST")
    JOBFS_MOUNT=$MOUNT "${host[@]}" "$JOBFS" "${words[@]}"
}
