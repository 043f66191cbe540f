# shellcheck shell=bash disable=SC2119 # Flags are optional.
# A host that is far from etcd: its model lags, and its commits come second.

# The admin host "far" reaches etcd through the machine "line".
far_start() {
    machine_spawn line python3 -B "$SOURCE/tests/mount/lib/slow_line.py" "$(host_ip line)" \
        "$(host_ip etcd1)" 2379 40
    host_start far --no-tasks --etcd "http://$(host_ip line):2379"
}

far_stop() {
    host_stop far
    machine_signal line TERM
}

# Several at once, so that a commit on the job is always under way.
touch_until_told() {
    python3 -c 'import os, sys
print("touching", flush=True)
while not os.path.exists(sys.argv[2]): os.utime(sys.argv[1])' "$1" "$WORK/enough" >>"$OUT/notes"
}

test_an_answer_takes_in_what_a_nearer_mount_was_told() {
    etcd_start_plain
    host_start near
    far_start
    use near
    local there round
    there=$(host_mount far)/jobs/web
    deploy web idle
    mkdir bare
    echo 1 >bare/count

    for round in 1 2 3; do
        # To the far model, this write changes nothing.
        eventually holds "${there%/*}/bare/count" 1
        echo 2 >bare/count
        echo 1 >"${there%/*}/bare/count"
        eventually holds bare/count 1

        # And there the job is healthy still.
        eventually on far health_is web healthy
        submit web idle "env.ROUND=$round"
        cat "$there/deployment/wait" >"$WORK/outcome"
        mentions "$WORK/outcome" "version $round: 1 of 1 healthy"
    done
    far_stop
}

# No guard can say that no job has a service's name.
test_a_write_is_refused_for_what_a_nearer_mount_has_just_been_told() {
    etcd_start_plain
    host_start near
    far_start
    use near
    local there round job
    there=$(host_mount far)/jobs
    mkdir first second
    chown nobody second
    eventually prints nobody stat -c %U "$there/second"

    for round in 1 2 3; do
        for job in first second; do
            spec $job idle group.count=0 "group+=service { name = \"s$round\" }" >"$WORK/$job.hcl"
        done
        cp "$WORK/first.hcl" first/spec
        not cp "$WORK/second.hcl" "$there/second/spec"
        mentions "$there/second/error" "the service name s$round belongs to root"
    done
    far_stop
}

test_a_stream_of_writes_starves_neither_a_far_write_nor_a_far_leader() {
    etcd_start_plain
    far_start
    host_start near
    use near
    prints far leader
    submit queue 'note ran' job.type=batch 'job+=parameterized {}'
    local writers=() file
    for file in . spec count; do
        touch_until_told "queue/$file" &
        writers+=($!)
    done
    eventually noted 3 touching

    echo dispatch one >queue/ctl
    eventually word_is queue/runs/one/status complete
    on far touch queue/paused &
    eventually test -e queue/paused
    touch "$WORK/enough"
    wait $! "${writers[@]}"
    far_stop
}
