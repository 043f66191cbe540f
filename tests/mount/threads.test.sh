# shellcheck shell=bash
# Keeps all of the daemon's threads busy at once. tests/races runs it under ThreadSanitizer.

readonly N_WRITERS=4
readonly N_ROUNDS=8

# Evaluating it goes through whatever the evaluator might share: time zones, patterns, YAML, JSON,
# digests, templates. versions_write NAME FILE_TO_WRITE
versions_write() {
    local round zones=(Europe/Berlin Asia/Tokyo America/Lima Africa/Cairo) text
    text=$(spec "$1" true job.type=batch meta.round=ROUND \
        'job+=periodic {'$'\n''cron = "0 0 1 1 *"'$'\n''time_zone = "ZONE"'$'\n}' \
        "env.A=\${regex_replace(sha256(jsonencode(yamldecode(\"a: 1\"))), \"[a-f]+\", \"x\")}" \
        'task+=template {'$'\n''destination = "local/a"'$'\n''data = "{{ env \"A\" }}"'$'\n}')
    for ((round = 1; round <= N_ROUNDS; round++)); do
        local version=${text/ROUND/r$round}
        cat >"$2" <<<"${version/ZONE/${zones[RANDOM % 4]}}"
    done
}

test_writers_evaluations_and_watchers_overlap() {
    mkdir "$WORK/watched"
    daemon_restart --watch "$WORK/watched"
    deploy web idle
    inotifywait -qm -e modify web/status ../summary >"$WORK/heard" &

    local i writers=()
    for ((i = 0; i < N_WRITERS; i++)); do
        mkdir "job$i"
        versions_write "job$i" "job$i/spec" &
        writers+=($!)
    done
    versions_write watched "$WORK/watched/watched.hcl" &
    writers+=($!)
    for i in 2 3 1; do
        echo $i >web/count
        refused EINVAL put web/spec 'job "web" {{{ }'
        cat ../summary web/status.json >/dev/null
    done
    for i in "${writers[@]}"; do
        wait "$i"
    done
    for ((i = 0; i < N_WRITERS; i++)); do
        holds "job$i/version" $((N_ROUNDS - 1))
    done
    eventually mentions watched/spec "\"r$N_ROUNDS\""
    eventually is_heard
}

is_heard() {
    echo $((RANDOM % 2 + 1)) >web/count
    test -s "$WORK/heard"
}

test_the_daemon_ends_while_its_threads_work() {
    local i
    for ((i = 0; i < N_WRITERS; i++)); do
        mkdir "job$i"
        (while versions_write "job$i" "job$i/spec" && test -e "job$i"; do :; done) 2>/dev/null &
    done
    eventually test -e job0/versions/3
    daemon_stop
    wait
    daemon_start
    test -e job0/versions/"$(cat job0/version)"
    (($(cat job0/version) >= 3))
}
