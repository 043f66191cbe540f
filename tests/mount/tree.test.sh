# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# The generated files, and ordinary tools on the tree.

test_the_top_describes_the_mount() {
    deploy web idle
    mkdir idle
    mentions ../README spec count paused
    mentions ../summary '^web .*(healthy|running)' '^idle .*empty'
    mentions ../events web idle
    holds ../error ''
    prints $'idle\nweb' jq -r '[.. | strings | select(. == "web" or . == "idle")] | unique[]' \
        ../summary.json
}

test_a_job_lists_its_files() {
    deploy web idle
    ls web >"$WORK/listed"
    local name
    for name in spec count groups ctl status status.json revision version versions error events \
        deployment allocs; do
        mentions "$WORK/listed" "^$name\$"
    done
    test ! -e web/paused
}

test_every_status_has_a_json_twin() {
    deploy web idle
    local status
    for status in web/{,deployment/,allocs/main.0/,allocs/main.0/tasks/app/}status; do
        mentions <(head -n 1 "$status") '^[a-z-]+$'
        word_is "$status" "$(jq -r .status "$status.json")"
    done
}

test_an_alloc_leads_to_its_process_and_folder() {
    deploy web 'echo hello >local/file; idle'
    local alloc
    alloc=$MOUNT/allocs/$(alloc_id web main.0)
    prints "${alloc##*/}" ls ../allocs
    word_is "$alloc/status" running
    word_is "$alloc/tasks/app/status" running
    holds "$alloc/tasks/app/pid" "$(job_pids web)"
    mentions "$alloc/events" start
    eventually holds "$alloc/tasks/app/dir/local/file" hello
}

# revision_grows COMMAND...
revision_grows() {
    local before
    before=$(cat web/revision)
    "$@"
    test "$(cat web/revision)" -gt "$before"
}

test_the_revision_grows_with_each_change_and_is_never_reused() {
    deploy web idle
    revision_grows put web/count 2
    revision_grows touch web/paused
    revision_grows rm web/paused
    revision_grows submit web idle env.RELEASE=v2

    local last
    last=$(cat web/revision)
    refused EINVAL put web/count two
    holds web/revision "$last"
    rmdir web
    daemon_restart
    submit web idle
    test "$(cat web/revision)" -gt "$last"
}

test_versions_keep_their_specs() {
    deploy web idle env.RELEASE=v1
    cp "$WORK/web.hcl" "$WORK/first.hcl"
    deploy web idle env.RELEASE=v2
    prints $'0\n1' ls web/versions/
    cmp web/versions/0/spec "$WORK/first.hcl"
    cmp web/versions/1/spec "$WORK/web.hcl"
    mentions web/versions/1/diff RELEASE v1 v2
    word_is web/versions/1/wait healthy
}

test_events_say_who_changed_what() {
    deploy web idle
    echo 7 >web/count
    mentions web/events "$(id -un).* 7| 7.*$(id -un)"
}

test_sizes_are_true() {
    deploy web idle
    local file
    for file in ../README web/{spec,count,ctl,revision,version,events,versions/0/spec}; do
        prints "$(wc -c < <(cat "$file"))" stat -L -c %s "$file"
        cmp "$file" <(busybox cat "$file")
    done
}

test_generated_files_cannot_be_written() {
    deploy web idle
    local file
    for file in ../summary web/{status,version,deployment/status,versions/0/spec} \
        web/allocs/main.0/stdout; do
        refused EPERM put "$file" 1 2>/dev/null || refused EACCES put "$file" 1
    done
    health_is web healthy
}

test_recursive_tools_never_block() {
    submit web idle update.min_healthy_time=4m
    eventually runs web 1
    timeout 20 ls -lR "$MOUNT" >/dev/null
    timeout 20 grep -r raw_exec "$MOUNT" >"$WORK/found"
    mentions "$WORK/found" web/spec
    timeout 20 cp -r web "$WORK/copy"
    cmp "$WORK/copy/spec" web/spec
    # Exit status 1 is tar's word for a file that changed while it was read.
    timeout 20 tar -cf "$WORK/web.tar" web 2>/dev/null || test $? -eq 1
    cmp <(tar -xOf "$WORK/web.tar" web/spec) web/spec
}

test_a_reader_keeps_its_snapshot() {
    deploy web idle
    local first
    exec 3<web/deployment/status
    read -r -n 3 first <&3
    touch web/paused
    await web paused
    prints "healthy" echo "$first$(head -n 1 <&3)"
    exec 3<&-
}

test_slips_are_refused_with_a_hint() {
    deploy web idle
    local slip
    for slip in pause:paused Paused:paused cuont:count scale:count stop:paused web.hcl:spec; do
        refused EPERM touch "web/${slip%:*}"
        mentions web/error "${slip%:*}" "${slip#*:}"
    done
    refused EPERM touch plain
    mentions ../error mkdir
    health_is web healthy
}

test_job_names_are_checked() {
    local name
    for name in .hidden -dash 'two words' "$(printf 'x%.0s' {1..129})"; do
        not mkdir -- "$name"
    done
    prints '' ls -A
    mkdir A_b.c-1 "$(printf 'x%.0s' {1..128})"
    refused EEXIST mkdir A_b.c-1
}

test_other_names_are_scratch() {
    deploy web idle
    echo draft >web/notes.txt
    mkdir web/spec.lock
    holds web/notes.txt draft
    eventually mentions web/status notes.txt
    rmdir web/spec.lock
    rm web/notes.txt
    refused EFBIG dd if=/dev/zero of=web/large.tmp bs=1M count=9
}

test_a_refusal_names_a_file_as_users_know_it() {
    deploy web idle
    local file
    for file in plan deployment/wait versions/0/spec versions/0/wait; do
        refused EPERM chmod 777 "web/$file"
        mentions web/error "^$file: "
        mentions web/events "\(EPERM\): $file: "
    done
    refused EPERM mv web other
    mentions web/error '^jobs/web: a job cannot be renamed'
    refused EFBIG truncate -s 9M web/.large
    mentions web/error '^\.large: '
}

test_a_script_can_wait_until_a_revert_is_done() {
    open_gate init
    deploy web idle group.count=2 "$(gated init)"
    word_is web/deployment/wait.restored healthy
    rm "$OUT/gate.init"
    submit web 'note new; idle' update.auto_revert=true update.min_healthy_time=1m
    eventually noted 1 new
    echo fail >web/ctl
    word_is web/deployment/wait.reverted reverted
    park web/deployment/wait.restored
    open_gate init
    unparked >"$WORK/reached"
    mentions "$WORK/reached" '^reverted$' '^version 0: 2 of 2 healthy$'

    submit web 'note newer; idle' update.min_healthy_time=1m
    echo fail >web/ctl
    refused ECANCELED cat web/deployment/wait.restored
    echo revert 0 >web/ctl
    mentions web/deployment/wait.restored '^version 0: 2 of 2 healthy$'

    deploy work 'test ! -e "$OUT/gate.broken"' job.type=batch restart.attempts=0 reschedule.attempts=0
    deploy work true job.type=batch
    open_gate broken
    echo revert 0 >work/ctl
    refused ECANCELED cat work/deployment/wait.restored
    rm "$OUT/gate.broken"
    echo retry >work/ctl
    mentions work/deployment/wait.restored '^reverted$' '^version 0: 1 of 1 complete$'
}
