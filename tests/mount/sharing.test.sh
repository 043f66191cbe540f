# shellcheck shell=bash disable=SC2016 # The inner shell expands its own command.
# Several who have one file open. busybox's cat stands for all that copy with sendfile().

# copies_as FD FILE
copies_as() {
    busybox cat <&"$1" >"$WORK/copy"
    cmp "$WORK/copy" "$2"
}

# Leaves a longer text of the same job in longer.hcl.
deploy_with_variant() {
    deploy web idle
    { cat "$WORK/web.hcl" && echo '# a comment'; } >"$WORK/longer.hcl"
}

test_a_copy_is_whole_although_a_writer_truncates() {
    deploy web idle
    exec 3<web/spec
    exec 4>web/spec
    copies_as 3 "$WORK/web.hcl"
    exec 3<web/spec
    echo '# more to come' >&4
    copies_as 3 "$WORK/web.hcl"
    exec 3<&- 4>&-
}

test_readers_of_different_texts_each_copy_their_own() {
    deploy_with_variant
    local number
    number=$(stat -c %i web/spec)
    exec 3<web/spec
    cp "$WORK/longer.hcl" web/spec
    exec 4<web/spec
    cp "$WORK/web.hcl" web/spec
    prints "$number $(stat -c %s "$WORK/web.hcl")" stat -c '%i %s' web/spec
    copies_as 4 "$WORK/longer.hcl"
    copies_as 3 "$WORK/web.hcl"
    exec 3<&- 4<&-
}

test_a_copy_of_a_generated_file_is_its_snapshot() {
    mkdir web
    cat web/deployment/status >"$WORK/before"
    exec 3<web/deployment/status
    deploy web idle
    prints "$(wc -c < <(cat web/deployment/status))" stat -c %s web/deployment/status
    word_is <(busybox cat web/deployment/status) healthy
    copies_as 3 "$WORK/before"
    exec 3<&-
}

copy_often() {
    local i
    for ((i = 0; i < 150; i++)); do
        busybox cat web/spec >"$WORK/copy.$1"
        cmp -s "$WORK/copy.$1" "$WORK/web.hcl" || cmp "$WORK/copy.$1" "$WORK/longer.hcl"
    done
}

test_copies_are_whole_beside_a_busy_writer() {
    deploy_with_variant
    local writer reader
    while [[ ! -e $WORK/done ]]; do
        cp "$WORK/longer.hcl" web/spec
        cp "$WORK/web.hcl" web/spec
    done &
    writer=$!
    copy_often 1 &
    reader=$!
    copy_often 2
    wait $reader
    touch "$WORK/done"
    wait $writer
}

test_an_open_file_can_be_opened_again_through_proc() {
    mkdir web
    echo 1 >web/count
    exec 3<web/count
    echo 10 >web/count
    holds /dev/fd/3 10
    echo 100 >/dev/fd/3
    holds web/count 100
    exec 3<&-
}

test_a_lock_holds_across_writes() {
    mkdir web
    echo 0 >web/count
    exec 3<web/count
    flock --shared 3
    echo 10 >web/count
    flock --shared --nonblock web/count true
    not flock --nonblock web/count true
    not flock --timeout 0.1 web/count true
    flock --unlock 3
    flock --nonblock web/count true
    exec 3<&-

    seq 40 | xargs -P 4 -I {} flock web/count sh -c 'echo $(($(cat web/count) + 1)) >web/count'
    holds web/count 50
}
