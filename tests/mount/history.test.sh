# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# What a job would become, what it was, and how it comes back: plan, history and removed/.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# at_most N COMMAND...: it prints no more lines.
at_most() {
    local n
    n=$("${@:2}" | wc -l)
    ((n <= $1)) || mismatch "${*:2}: $n lines"
}

test_plan_tells_what_a_draft_would_do_and_does_none_of_it() {
    deploy web idle group.count=2 env.RELEASE=v0
    local pids revision
    pids=$(job_pids web)
    revision=$(<web/revision)
    mentions web/plan 'no draft'
    cp web/spec web/draft
    mentions web/plan 'no change'
    spec web idle group.count=3 env.RELEASE=v1 >web/draft
    mentions web/plan 'version 1' 'RELEASE.*v0.*v1' '1 to place, 2 to replace'
    holds web/revision "$revision"
    prints "$pids" job_pids web
    mv web/draft web/spec
    settle web
    serves web 'v1 v1 v1'
}

test_plan_names_a_drafts_faults() {
    mkdir web
    spec web idle group.cuont=2 >web/draft
    mentions web/plan '^draft:[0-9]+:[0-9]+: .*cuont'
    health_is web empty
}

test_plan_foresees_a_lack_of_room_and_an_eviction() {
    daemon_restart --memory 1000
    deploy web idle resources.memory=800
    mkdir agent
    spec agent idle job.type=system >agent/draft
    mentions agent/plan 'would be blocked.*memory'
    spec agent idle job.type=system job.priority=90 >agent/draft
    mentions agent/plan 'preempt main\.0 .* of job web'
    runs web 1
}

test_the_wait_of_a_removed_job_ends_with_its_processes() {
    deploy web 'trap "gate stop; exit" INT; note ready; serve' task.kill_timeout=1m
    eventually noted 1 ready
    rm -r web
    cmp "$WORK/web.hcl" ../removed/web/spec
    mentions ../removed/web/events 'registered version 0' removed
    park ../removed/web/wait
    submit web 'note new; idle'
    mentions web/deployment/status '^waiting$' 'removed job'
    open_gate stop
    unparked >/dev/null
    settle web
    eventually noted_in_order ready new
}

test_restore_brings_the_whole_job_back_paused() {
    deploy web "$SERVING" env.RELEASE=v0
    deploy web "$SERVING" env.RELEASE=v1
    echo 2 >web/count
    rm -r web
    reach ../removed/web/wait
    daemon_restart
    echo restore >../removed/web/ctl
    prints '' ls ../removed
    throughout 300 health_is web paused
    cmp "$WORK/web.hcl" web/spec
    prints $'0\n1' ls web/versions/
    rm web/paused
    settle web
    serves web 'v1 v1'
}

test_a_restored_batch_job_runs_only_its_unfinished_slots() {
    open_gate 0
    submit b 'note "begin $NOMAD_ALLOC_INDEX"; gate "$NOMAD_ALLOC_INDEX"' job.type=batch \
        group.count=2 update.max_parallel=1
    eventually noted 1 'begin 1'
    rm -r b
    reach ../removed/b/wait
    open_gate 1
    echo restore >../removed/b/ctl
    rm b/paused
    settle b
    noted_in_order 'begin 0' 'begin 1' 'begin 1'
}

test_restore_does_not_take_a_name_that_is_in_use() {
    deploy web idle
    rm -r web
    mkdir web
    refused EINVAL put ../removed/web/ctl restore
    health_is web empty
}

test_ten_versions_are_kept_and_the_stable_one() {
    deploy web "$SERVING" env.RELEASE=v0
    touch web/paused
    local version
    for version in {1..14}; do
        submit web "$SERVING" "env.RELEASE=v$version"
    done
    prints "$(echo 0 && seq 5 14)" ls -v web/versions/
    refused EINVAL put web/ctl 'revert 4'
    echo revert 0 >web/ctl
    rm web/paused
    serves web v0
}

test_old_allocs_and_their_files_are_collected() {
    deploy b 'note ran' job.type=batch group.count=10
    local first
    first=$(alloc_id b main.0)
    test -n "$(find "$STATE" -name "$first*")"
    for _ in 1 2 3; do
        echo rerun >b/ctl
        settle b
    done
    # The newest alloc of each slot, and sixteen more.
    eventually at_most 26 ls ../allocs
    eventually prints '' find "$STATE" -name "$first*"
    daemon_restart
    throughout 300 noted 40 ran
    health_is b complete
}
