# shellcheck shell=bash disable=SC2016 # The shells under test expand their own commands.
# The write rules of `spec`. In these commands, $new is the file that holds the new text.

readonly SHELL_WRITERS=(
    'bash -c "echo \"\$(cat $new)\" >web/spec"'
    'dash -c "echo \"\$(cat $new)\" >web/spec"'
    'busybox sh -c "echo \"\$(cat $new)\" >web/spec"'
    'busybox cat "$new" >web/spec'
)

# These also hear an error from close() or rename().
readonly CAREFUL_WRITERS=(
    'cp "$new" web/spec'
    'cat "$new" >web/spec'
    'tee web/spec <"$new" >/dev/null'
    'sed -i -n -e "1r $new" web/spec'
    'install -m 644 "$new" web/spec'
    'cp "$new" "$new.moved" && mv "$new.moved" web/spec'
    'cp "$new" web/.tmp && chmod 644 web/.tmp && chown "$EUID" web/.tmp && mv web/.tmp web/spec'
)

running_job() {
    deploy web idle
    new=$WORK/new.hcl
    before=$(cat web/revision && job_pids web)
}

is_untouched() {
    # Some writers unlink the name first; it comes back by itself.
    eventually cmp web/spec "$WORK/web.hcl"
    prints "$before" eval 'cat web/revision && job_pids web'
    health_is web healthy
}

test_every_writer_makes_exactly_one_version() {
    running_job
    local version=0 writer
    for writer in "${SHELL_WRITERS[@]}" "${CAREFUL_WRITERS[@]}"; do
        spec web idle env.RELEASE=v$((++version)) >"$new"
        eval "$writer"
        holds web/version $version
        cmp web/spec "$new"
        holds web/error ''
    done
    settle web
    grep -qzx "RELEASE=v$version" "/proc/$(job_pids web)/environ"
}

test_every_writer_hears_of_a_misspelt_attribute() {
    running_job
    spec web idle task.kill_timout=1s >"$new"
    local line writer
    line=$(grep -n kill_timout "$new")
    for writer in "${SHELL_WRITERS[@]}" "${CAREFUL_WRITERS[@]}"; do
        cp "$WORK/web.hcl" web/spec # Empties `error`, which the writer before has filled.
        not eval "$writer"
        mentions web/error "spec:${line%%:*}:1:" kill_timout kill_timeout
        is_untouched
    done
    refused EINVAL put web/spec "$(cat "$new")"
    refused EINVAL cp "$new" web/spec
    mentions web/deployment/status refused

    cp "$WORK/web.hcl" web/spec
    holds web/error ''
}

test_a_syntax_error_fails_the_write() {
    running_job
    refused EINVAL put web/spec $'job "web" {\n  priority = = 3\n'
    mentions web/error 'spec:2:14:'
    refused EINVAL cp /bin/sh web/spec
    is_untouched
}

test_a_cut_off_spec_is_refused() {
    running_job
    spec web idle env.RELEASE=v2 | head -n -2 >"$new"
    refused EINVAL cp "$new" web/spec
    mentions web/error 'spec:[0-9]+:[0-9]+:'
    is_untouched

    # A shell cannot hear of it.
    put web/spec "$(cat "$new")"
    is_untouched
}

test_another_jobs_spec_is_refused() {
    running_job
    spec api idle >"$new"
    refused EINVAL cp "$new" web/spec
    mentions web/error 'spec:1:[0-9]+:' api web
    is_untouched
}

test_what_jobfs_cannot_run_is_refused_by_name() {
    running_job
    spec web idle task.driver=qemu >"$new"
    refused EINVAL cp "$new" web/spec
    mentions web/error qemu
    is_untouched
}

test_an_oversized_spec_is_refused() {
    running_job
    { cat "$WORK/web.hcl" && seq -f '# %0100.0f' 11000; } >"$new"
    refused EFBIG cp "$new" web/spec
    is_untouched
}

test_truncating_unlinking_or_renaming_away_changes_nothing() {
    running_job
    : >web/spec
    is_untouched
    truncate -s 0 web/spec
    is_untouched
    rm web/spec
    is_untouched
    mv web/spec web/spec~
    is_untouched
}

test_identical_bytes_and_comments_make_no_version() {
    running_job
    cp "$WORK/web.hcl" web/spec
    is_untouched

    local pid
    pid=$(job_pids web)
    { echo '# a comment' && sed 's/^/  /' "$WORK/web.hcl"; } >"$new"
    cp "$new" web/spec
    cmp web/spec "$new"
    holds web/version 0
    prints "$pid" job_pids web
}

test_a_spec_may_arrive_in_pieces() {
    running_job
    spec web idle env.RELEASE=v2 >"$new"
    exec 3>web/spec
    # Each of these flushes, and hears that the text is not whole yet.
    head -c 40 "$new" >&3 2>/dev/null || true
    is_untouched
    tail -c +41 "$new" >&3
    exec 3>&-
    cmp web/spec "$new"
    holds web/version 1
}

test_two_open_writers_do_not_mix() {
    running_job
    local first second
    first=$(spec web idle env.WRITER=first)
    second=$(spec web idle env.WRITER=the_second)
    exec 3>web/spec 4>web/spec
    printf %s "${first:0:60}" >&3
    printf %s "${second:0:30}" >&4
    echo "${first:60}" >&3
    exec 3>&-
    holds web/spec "$first"
    echo "${second:30}" >&4
    exec 4>&-
    holds web/spec "$second"
}

test_an_editor_may_rename_the_old_file_away_first() {
    running_job
    spec web idle env.RELEASE=v2 >"$new"
    touch web/.spec.swp web/4913
    rm web/4913
    mv web/spec web/spec~
    dd if="$new" of=web/spec conv=fsync status=none
    rm web/spec~ web/.spec.swp
    cmp web/spec "$new"
    holds web/version 1
}

test_mode_and_time_are_kept_across_a_restart() {
    running_job
    chmod 640 web/spec
    touch -d @1700000000 web/spec
    daemon_restart
    prints "640 1700000000 $(wc -c <"$WORK/web.hcl")" stat -c '%a %Y %s' web/spec
    cmp web/spec "$WORK/web.hcl"
}

test_validate_gives_every_fault_a_position() {
    cd "$WORK" || return
    spec web idle >good.hcl
    "$JOBFS" validate good.hcl
    "$JOBFS" validate - <good.hcl

    local status=0
    spec web idle task.kill_timout=1s group.cuont=2 >bad.hcl
    "$JOBFS" validate bad.hcl >faults 2>&1 || status=$?
    test $status -eq 1
    mentions faults '^bad.hcl:[0-9]+:1: .*kill_timeout' '^bad.hcl:[0-9]+:1: .*count'
    refused ENOENT "$JOBFS" validate missing.hcl
}
