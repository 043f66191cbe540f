# shellcheck shell=bash
# tests/mount/lib/specs.sh: jobs with fast timings, whose tasks are shell scripts.
#
#     spec web 'note started; idle' group.count=3 update.max_parallel=2 env.RELEASE=v2
#
# prints a job with the group "main" and the task "app". A setting is BLOCK.NAME=VALUE, where BLOCK
# is job, update, meta (the job's), group, restart, reschedule, task, env, resources or logs; an
# empty VALUE drops a default. BLOCK+=TEXT adds HCL as it is, such as another group or task:
#
#     spec web idle "job+=$(group_block db idle)" "group+=$(task_block sidecar idle)"
#
# Another script is a destructive change. Scripts have $OUT, and the functions of task.sh.

block_body() {
    local block=$1 setting name
    local -A values=()
    local names=()
    for setting in "${@:2}"; do
        case $setting in
        "$block"+=*) printf '%s\n' "${setting#*=}" ;;
        "$block".*)
            name=${setting%%=*} name=${name#*.}
            [[ -v values[$name] ]] || names+=("$name")
            values[$name]=${setting#*=}
            ;;
        esac
    done
    for name in "${names[@]}"; do
        if [[ ${values[$name]} =~ ^([0-9]+|true|false|\[.*\])$ ]]; then
            echo "$name = ${values[$name]}"
        elif [[ -n ${values[$name]} ]]; then
            echo "$name = \"${values[$name]}\""
        fi
    done
}

# Prints nothing for a block without settings.
block() {
    local body
    body=$(block_body "$@")
    [[ -z $body ]] || printf '%s {\n%s\n}\n' "$1" "$body"
}

# Saves a script under its checksum, which spares it HCL's quoting, and prints the path.
script_file() {
    local sum
    sum=$(cksum <<<"$1")
    local file=$WORK/task-${sum%% *}.sh
    if [[ ! -e $file ]]; then
        printf '%s\n' "OUT='$OUT'" "$(<"$SOURCE/tests/mount/lib/task.sh")" "$1" >"$file.$BASHPID"
        mv "$file.$BASHPID" "$file"
    fi
    echo "$file"
}

# task_block NAME SCRIPT [SETTING...]
task_block() {
    echo "task \"$1\" {"
    block_body task task.driver=raw_exec "${@:3}"
    block config config.command=/bin/sh "config.args=[\"$(script_file "$2")\"]" "${@:3}"
    block env "${@:3}"
    block resources "${@:3}"
    block logs "${@:3}"
    echo "}"
}

# group_block NAME SCRIPT [SETTING...]
group_block() {
    echo "group \"$1\" {"
    task_block app "${@:2}"
    block_body group "${@:3}"
    block restart restart.delay=50ms "${@:3}"
    block reschedule "${@:3}"
    echo "}"
}

# spec JOB SCRIPT [SETTING...]
spec() {
    local fast=(update.min_healthy_time=50ms)
    [[ ${*:3} != *job.type=*batch* ]] || fast=()
    echo "job \"$1\" {"
    block update "${fast[@]}" "${@:3}"
    block meta "${@:3}"
    group_block main "${@:2}"
    block_body job "${@:3}"
    echo "}"
}

# submit JOB SCRIPT [SETTING...]: registers or updates the job, as `cp` would.
submit() {
    spec "$@" >"$WORK/$1.hcl"
    mkdir -p "$MOUNT/jobs/$1"
    cp "$WORK/$1.hcl" "$MOUNT/jobs/$1/spec"
}

# deploy JOB SCRIPT [SETTING...]: also waits until it is healthy or complete.
deploy() {
    submit "$@"
    settle "$1"
}

# settle JOB: reads deployment/wait.
settle() {
    timeout "$PATIENCE_S" cat "$MOUNT/jobs/$1/deployment/wait" >/dev/null
}

# gated NAME: the setting for a group that is not healthy before that gate is open.
gated() {
    echo "group+=$(task_block gate "gate $1" 'task+=lifecycle { hook = "prestart" }')"
}

# notes [PATTERN]: the lines that tasks have written with `note`, in order.
notes() {
    grep -E -- "${1:-}" "$OUT/notes" || true
}

# noted N PATTERN: exactly N of them match.
noted() {
    prints_lines "$1" notes "$2"
}

# open_gate NAME: lets every task pass its `gate NAME`.
open_gate() {
    : >"$OUT/gate.$1"
}
