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

# cpu_ticks PATH_IN_PROC
cpu_ticks() {
    awk '{ print $14 + $15 }' "/proc/$1/stat"
}

# costly_spec WORD: short, but slow to evaluate.
costly_spec() {
    spec web idle "meta.word=$1" \
        "env.A=\${length([for a in range(200) : length([for b in range(200) : sha256(\"\${a}\${b}\")])])}"
}

test_a_draft_is_evaluated_beside_the_loop() {
    local pid loop all
    pid=$(daemon_pid)
    mkdir web
    costly_spec first >web/draft
    loop=$(cpu_ticks "$pid/task/$pid") all=$(cpu_ticks "$pid")
    mentions web/plan first
    loop=$(($(cpu_ticks "$pid/task/$pid") - loop)) all=$(($(cpu_ticks "$pid") - all))
    ((2 * loop < all)) || fail "the loop's thread took $loop of $all ticks"

    # Opening it again through /proc takes no look-up of its name.
    exec 3<web/plan
    costly_spec second >web/draft
    mentions /dev/fd/3 second
    exec 3<&-

    # Those who wait for a change get the new plan, and nothing before it.
    costly_spec third >"$WORK/third"
    timeout "$PATIENCE_S" python3 - "$WORK/third" >"$WORK/polled" <<'END'
import os, select, sys
plan = os.open("web/plan", os.O_RDONLY)
poll = select.poll()
poll.register(plan, select.POLLPRI)
assert not poll.poll(0)
os.system(f"cp {sys.argv[1]} web/.new && mv web/.new web/draft")
poll.poll()
print(os.pread(plan, 1 << 20, 0).decode())
END
    mentions "$WORK/polled" third
    timeout "$PATIENCE_S" inotifywait -e modify web/plan >/dev/null 2>"$WORK/listener" &
    eventually mentions "$WORK/listener" established
    spec web idle >web/draft
    wait $!
}
