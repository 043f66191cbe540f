# shellcheck shell=bash
# The state that earlier releases have left: a fixture of each store format, from
# tests/install/make-fixture.

# each_format FUNCTION: calls it without a daemon or a state folder, and with $fixture.
each_format() {
    local newest format fixture
    needs_root
    newest=$("$JOBFS" --version | grep -oP 'store format \K[0-9]+')
    for ((format = 1; format <= newest; format++)); do
        fixture=$SOURCE/tests/install/fixtures/$format
        [[ -d $fixture ]] || fail "store format $format has no fixture; run tests/install/make-fixture"
        jobs_remove
        eventually prints '' state_pids
        daemon_stop
        rm -rf "$STATE"
        "$1"
    done
}

state_lay_out() {
    cp -r "$fixture/state" "$STATE"
    sqlite3 "$STATE/jobfs.db" <"$fixture/jobfs.sql" >/dev/null
}

# clock_at SECONDS: makes $WORK/skewed, a jobfs for which it is now that instant.
clock_at() {
    clock_skew "$(printf %+d $(($1 - EPOCHSECONDS)))"
}

records_are_there() {
    prints $'filed\nheld\nnightly\nonce\nqueue\nweb' ls
    prints 1 cat web/version
    mentions web/spec 'echo two'
    cmp web/spec web/versions/1/spec
    mentions web/versions/0/spec 'echo one'
    word_is web/versions/0/outcome succeeded
    holds web/count ' 2'
    prints '54321 54322 664 1700000000' stat -c '%u %g %a %Y' web/count
    cmp web/secrets/key <(printf 'a\0\377"')
    mentions web/error '"five" is not a count'
    mentions ../error stray

    prints 54321 stat -c %u held
    holds held/paused 'für später'
    health_is held paused
    word_is once/allocs/main.0/status complete
    word_is nightly/runs/by-hand/status complete
    prints '["complete",0]' jq -c '[.status, .exit_code]' queue/runs/good/status.json
    word_is queue/runs/later/status pending

    prints old ls ../nodes
    holds ../nodes/old/meta/rack r7
    word_is ../nodes/old/status cordoned
    prints '' grep_missing "$fixture/events" ../events
}

# grep_missing FILE OTHER: the lines of FILE that OTHER lacks.
grep_missing() {
    grep -vxFf "$2" "$1" || true
}

removed_job_is_there() {
    mentions ../removed/gone/spec 'echo gone'
    put ../removed/gone/ctl restore
    word_is gone/allocs/main.0/status complete
}

state_open() {
    state_lay_out
    prints 'alloc deployment events job name node node-intent refusal report run spec text watched' \
        kinds_in_store
    clock_at $(($(cat "$fixture/made-at") + 3600))
    JOBFS=$WORK/skewed daemon_start
    records_are_there
    holds once/allocs/main.0/stdout out
    holds once/allocs/main.0/stderr err
    holds held/allocs/main.0/stdout 54321
    removed_job_is_there
}

kinds_in_store() {
    "$JOBFS" backup - --state-dir "$STATE" 2>/dev/null | jq -r '.kind // empty' | sort -u | paste -sd ' '
}

backup_open() {
    clock_at $(($(cat "$fixture/made-at") + 3600))
    "$WORK/skewed" restore "$fixture/backup.jsonl" --state-dir "$STATE" >/dev/null
    JOBFS=$WORK/skewed daemon_start
    records_are_there
    removed_job_is_there
}

# Shims have the true clock, which must not be ahead of the daemon's for them to become healthy.
state_go_on() {
    local later=$(($(cat "$fixture/made-at") + 8 * 24 * 3600))
    state_lay_out
    clock_at $((later > EPOCHSECONDS ? later : EPOCHSECONDS))
    JOBFS=$WORK/skewed daemon_start
    eventually test ! -e ../removed/gone
    eventually holds web/allocs/main.1/stdout $'two\ntwo'
    rm ../nodes/old/cordoned queue/paused
    eventually word_is queue/runs/later/status complete
    await web healthy
    holds once/allocs/main.0/stdout out
}

test_everything_in_a_state_folder_is_found() {
    each_format state_open
}

test_everything_in_a_backup_is_found() {
    each_format backup_open
}

test_its_jobs_go_on_more_than_a_week_later() {
    each_format state_go_on
}
