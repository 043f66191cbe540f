# shellcheck shell=bash disable=SC2016 # The shells under test expand their own commands.
# The write rules of `count`.

# A job that starts nothing, however it is scaled.
paused_job() {
    mkdir web
    touch web/paused
    submit web idle "$@"
}

test_every_writer_can_scale() {
    deploy web idle
    local n=1 command
    for command in 'bash -c "echo $n >web/count"' 'dash -c "echo $n >web/count"' \
        'busybox sh -c "echo $n >web/count"' 'cp "$WORK/n" web/count' \
        'tee web/count <"$WORK/n" >/dev/null' 'sed -i "s/.*/$n/" web/count' \
        'install -m 644 "$WORK/n" web/count' 'mv "$WORK/n" web/count' \
        'cp "$WORK/n" web/.count.tmp && mv web/.count.tmp web/count'; do
        echo $((++n)) >"$WORK/n"
        eval "$command"
        holds web/count $n
        holds web/groups/main/count $n
        settle web
        runs web $n
    done
}

test_every_shell_hears_of_a_bad_value() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    refused EINVAL bash -c 'echo five >web/count'
    not dash -c 'echo five >web/count'
    not busybox sh -c 'echo five >web/count'
    refused EINVAL sed -i s/1/five/ web/count
    mentions web/error count five
    mentions web/events five\|refused
    mentions web/deployment/status refused
    holds web/count 1
    prints "$pid" job_pids web

    echo 2 >web/count
    holds web/error ''
    not grep refused web/deployment/status
}

test_what_is_a_count() {
    paused_job
    local text
    for text in '2' ' 3 \n' '4\r\n' '\xef\xbb\xbf5\n'; do
        printf '%b' "$text" >web/count
        cmp web/count <(printf '%b' "$text")
    done
    for text in '' -1 +2 2.5 1,000 '1 2' 0x10; do
        refused EINVAL put web/count "$text"
    done
    refused ERANGE put web/count 50001
    refused ERANGE put web/count 99999999999999999999
    cmp web/count <(printf '\xef\xbb\xbf5\n')
}

test_truncation_alone_changes_nothing() {
    paused_job group.count=3
    : >web/count
    truncate -s 0 web/count
    holds web/count 3
}

test_a_shorter_value_written_in_place_is_not_mixed_with_the_old() {
    paused_job group.count=100
    printf 7 | dd of=web/count conv=notrunc status=none
    holds web/count 7
}

test_the_count_survives_specs_that_do_not_change_it() {
    paused_job group.count=1
    echo 2 >web/count
    submit web idle group.count=1
    holds web/count 2
    submit web 'true; idle' group.count=1
    holds web/count 2
    submit web idle
    holds web/count 2
    submit web idle group.count=4
    holds web/count 4
}

test_unlinking_the_count_leaves_the_job_alone() {
    deploy web idle group.count=2
    local pids
    pids=$(job_pids web)
    rm web/count
    eventually holds web/count 2
    prints "$pids" job_pids web
}
