# shellcheck shell=bash
# What the mount says while its store cannot be written.

# fill_the_disk [FLAG...]: deploys web on a small disk, fills that, and makes a commit fail.
fill_the_disk() {
    needs_namespace
    daemon_stop
    mount -t tmpfs -o size=1500k,mode=755 none "$STATE"
    daemon_start "$@"
    deploy web idle restart.delay=1m
    not dd if=/dev/zero of="$STATE/ballast" bs=4k
    { cat "$WORK/web.hcl" && seq -f '# %0100.0f' 2000; } >"$WORK/large.hcl"
    refused ENOSPC cp "$WORK/large.hcl" web/spec
}

leave_the_disk() {
    rmdir web
    eventually prints '' state_pids
    daemon_stop
    umount "$STATE"
}

test_a_full_disk_stays_known_and_every_status_says_so() {
    fill_the_disk --watch "$WORK/missing" # So that the top `error` has more to say.
    # The engine probes the store once a second, and must not be fooled by that.
    throughout 2500 refused ENOSPC put web/spec "$(<"$WORK/large.hcl")"
    health_is web healthy
    local file
    for file in web/deployment/status{,.json} web/status ../summary ../nodes/*/status; do
        mentions "$file" 'writes fail'
    done
    spec other idle >"$WORK/other.hcl"
    "$JOBFS" run --mount "$MOUNT" "$WORK/other.hcl" 2>"$WORK/said" || (($? == 1))
    mentions "$WORK/said" '^jobs/other: .*No space left'
    not grep -i watch "$WORK/said"
    rm "$STATE/ballast"
    eventually not grep -q 'writes fail' web/deployment/status
    leave_the_disk
}

test_a_job_is_not_called_healthy_when_its_news_cannot_be_recorded() {
    fill_the_disk
    kill -KILL "$(job_pids web)"
    await web unknown
    park web/deployment/wait
    rm "$STATE/ballast"
    await web degraded
    test ! -e "$WORK/parked.status"
    echo retry >web/ctl
    unparked >/dev/null
    leave_the_disk
}
