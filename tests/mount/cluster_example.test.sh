# shellcheck shell=bash
# examples/cluster, which checks what it shows. These see that it leaves nothing.

example_has_left_nothing() {
    prints '' ls -A "$WORK/tmp"
    not grep -F "$WORK/tmp/" /proc/self/mountinfo
    not grep -szF "$WORK/tmp/" /proc/[0-9]*/{environ,cmdline}
}

test_it_shows_a_job_on_three_nodes_and_cleans_up() {
    mkdir "$WORK/tmp"
    TMPDIR=$WORK/tmp "$SOURCE/examples/cluster/run" >"$OUT/notes" 2>&1
    mentions "$OUT/notes" '^\$ rm -r web'
    example_has_left_nothing
}

test_with_keep_it_stays_up_until_it_is_interrupted() {
    local example status=0
    mkdir "$WORK/tmp"
    TMPDIR=$WORK/tmp env --default-signal=INT "$SOURCE/examples/cluster/run" --keep \
        >"$OUT/notes" 2>&1 &
    example=$!
    eventually mentions "$OUT/notes" 'until Ctrl-C'
    echo 7 >"$(echo "$WORK"/tmp/*/node3/jobs/web/count)"
    STATE=$WORK/tmp eventually runs web 7

    kill -INT $example
    wait $example || status=$?
    test $status -eq 130
    example_has_left_nothing
}
