# shellcheck shell=bash
# tests/mount/lib/checks.sh: assertions and waits.
#
# A check is a command that says what it saw and returns 1 when it does not hold, so any of them can
# stand alone or follow `eventually`, `throughout` or `not`.

readonly SKIPPED=77
readonly PATIENCE_S=$((30 * ${SLOWNESS:-1})) # An emulated machine sets it.

declare -rA ERRNO_TEXT=(
    [EACCES]='Permission denied' [EBUSY]='Device or resource busy'
    [ECANCELED]='Operation canceled' [EEXIST]='File exists' [EFBIG]='File too large'
    [EINVAL]='Invalid argument' [EIO]='Input/output error' [ENOENT]='No such file or directory'
    [ENOSPC]='No space left on device' [ENOTCONN]='Transport endpoint is not connected'
    [ECONNREFUSED]='Connection refused' [EKEYREJECTED]='Key was rejected by service'
    [ENOKEY]='Required key not available' [EREMOTE]='Object is remote'
    [EPERM]='Operation not permitted' [ERANGE]='Numerical result out of range'
    [EROFS]='Read-only file system' [ESTALE]='Stale file handle' [ETIMEDOUT]='Connection timed out'
)

# fail MESSAGE: ends the case, and names the lines that led here.
fail() {
    local i
    echo "$*" >&2
    for ((i = 1; i < ${#FUNCNAME[@]} - 2; i++)); do
        echo "    at ${BASH_SOURCE[i]#"$SOURCE"/}:${BASH_LINENO[i - 1]} (${FUNCNAME[i]})" >&2
    done
    exit 1
}

skip() {
    echo "$*"
    exit "$SKIPPED"
}

needs_root() {
    ((EUID == 0)) || skip "only root can act as other users"
}

# For a case that mounts something of its own.
needs_namespace() {
    $ISOLATED || skip "this needs root, and a private mount namespace"
}

# For a case in which an ordinary user unmounts.
needs_mtab() {
    [[ -e /etc/mtab ]] || skip "fusermount3 needs /etc/mtab for an ordinary user"
}

mismatch() {
    printf '%s\n' "$@" >&2
    return 1
}

now_ms() {
    echo $((${EPOCHREALTIME/./} / 1000))
}

# eventually COMMAND...: tries until it succeeds. A topic with long waits may set $POLL_S.
eventually() {
    local deadline=$((SECONDS + PATIENCE_S))
    until "$@" >/dev/null 2>&1; do
        if ((SECONDS >= deadline)); then
            "$@" || fail "still not so after $PATIENCE_S s: $*"
            break
        fi
        sleep "${POLL_S:-0.05}"
    done
}

# throughout MILLISECONDS COMMAND...: for what must not happen. A slow machine cannot fail it.
throughout() {
    local end=$(($(now_ms) + $1))
    shift
    while true; do
        "$@" || fail "no longer so: $*"
        (($(now_ms) < end)) || break
        sleep 0.05
    done
}

# not COMMAND...: a command that does not exist, or a search of a file that does not, proves nothing.
not() {
    local _complaint
    case $1 in
    grep | mentions)
        # Without -q, trouble with one file makes grep fail even though another has a match.
        [[ $1 == mentions ]] || set -- grep -q "${@:2}"
        if _complaint=$("$@" 2>&1); then
            mismatch "should have failed: $*"
        elif [[ $_complaint =~ ^(grep|cat):.*"${ERRNO_TEXT[ENOENT]}" ]]; then
            mismatch "$_complaint"
        fi
        ;;
    *)
        type "$1" >/dev/null || return
        ! "$@" >/dev/null 2>&1 || mismatch "should have failed: $*"
        ;;
    esac
}

# prints TEXT COMMAND...: it succeeds, and its output is TEXT, but for final newlines.
prints() {
    local _output
    _output=$("${@:2}") || mismatch "failed: ${*:2}" || return
    [[ $_output == "$1" ]] || mismatch "${*:2}" "  wanted: $1" "  got:    $_output"
}

# prints_lines N COMMAND...
prints_lines() {
    local _lines
    mapfile -t _lines < <("${@:2}" || true)
    ((${#_lines[@]} == $1)) || mismatch "${*:2}: wanted $1 lines, got:" "${_lines[@]}"
}

# holds FILE TEXT
holds() {
    prints "$2" cat "$1"
}

# mentions FILE PATTERN...: each extended regular expression matches some line.
mentions() {
    local _text _pattern
    _text=$(cat "$1") || return
    for _pattern in "${@:2}"; do
        grep -qE -- "$_pattern" <<<"$_text" || mismatch "no '$_pattern' in $1:" "$_text" || return
    done
}

# word_is STATUS_FILE WORD
word_is() {
    prints "$2" head -n 1 "$1"
}

# health_is JOB WORD: the word of deployment/status.
health_is() {
    word_is "$MOUNT/jobs/$1/deployment/status" "$2"
}

# await JOB WORD
await() {
    eventually health_is "$@"
}

# refused ERRNO COMMAND...: it fails, and its complaint names that errno.
refused() {
    local _complaint
    if _complaint=$("${@:2}" 2>&1); then
        mismatch "should have failed with $1: ${*:2}"
    elif [[ $_complaint != *"${ERRNO_TEXT[$1]}"* ]]; then
        mismatch "${*:2}" "  wanted: $1" "  got:    $_complaint"
    fi
}

# put FILE TEXT: `echo TEXT > FILE` as a command. Like any shell, it hears errors only from write().
put() {
    printf '%s\n' "$2" >"$1"
}

# as USER COMMAND...: a program, not a function.
as() {
    setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups "${@:2}"
}

# park FILE: reads a `wait` file in the background, and returns once the reader is blocked in the
# mount. `unparked` then waits for it, with its output and exit status. One at a time.
park() {
    rm -f "$WORK/parked.status"
    (
        env --default-signal=INT cat "$1" >"$WORK/parked.output" 2>&1 &
        echo $! >"$WORK/parked.pid"
        wait $! && echo 0 >"$WORK/parked.status" || echo $? >"$WORK/parked.status"
    ) &
    eventually is_parked
    throughout 200 test ! -e "$WORK/parked.status"
}

is_parked() {
    [[ $(cat "/proc/$(cat "$WORK/parked.pid")/stat") == *'(cat) S'* ]]
}

unparked() {
    eventually test -s "$WORK/parked.status"
    cat "$WORK/parked.output"
    return "$(cat "$WORK/parked.status")"
}
