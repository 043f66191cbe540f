# shellcheck shell=bash
# What the mount says while its store cannot be written.

# shellcheck source=tests/mount/lib/full_disk.sh
. "$SOURCE/tests/mount/lib/full_disk.sh"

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

test_a_clock_that_is_set_back_does_not_prolong_an_outage() {
    clock_skew +0
    JOBFS=$WORK/skewed fill_the_disk
    mentions web/deployment/status 'writes fail'

    clock_skew -1h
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
