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
    local library
    library=$(compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1') || skip "this needs libfaketime"
    echo +0 >"$WORK/clock"
    cat >"$WORK/skewed" <<END
#!/bin/sh
export LD_PRELOAD=$library ASAN_OPTIONS=\$ASAN_OPTIONS:verify_asan_link_order=0
export FAKETIME_TIMESTAMP_FILE=$WORK/clock FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
exec "$JOBFS" "\$@"
END
    chmod +x "$WORK/skewed"
    JOBFS=$WORK/skewed fill_the_disk
    mentions web/deployment/status 'writes fail'

    echo -1h >"$WORK/clock.new"
    mv "$WORK/clock.new" "$WORK/clock"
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
