# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Scaling while versions roll out: races, guards, on_scale and bounds.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# Writes count until $WORK/enough exists. It is the only one to, so each value must read back.
autoscaler() {
    local count round=0
    until [[ -e $WORK/enough ]]; do
        count=$((++round % 3 + 1))
        put web/count $count
        echo $count >"$WORK/scaled"
        sleep 0.02
        holds web/count $count
    done
}

autoscaler_start() {
    autoscaler &
    scaler=$!
    eventually test -s "$WORK/scaled"
}

autoscaler_stop() {
    touch "$WORK/enough"
    wait "$scaler"
}

# race COMMAND ARGUMENT...: runs COMMAND with each at once, and prints those that succeeded.
# The others must have been told ESTALE.
race() {
    local argument pids=()
    for argument in "${@:2}"; do
        { "$1" "$argument" 2>"$WORK/race.$argument" && echo "$argument"; } &
        pids+=($!)
    done
    wait "${pids[@]}" || true
    for argument in "${@:2}"; do
        [[ -s $WORK/race.$argument ]] || continue
        mentions "$WORK/race.$argument" "${ERRNO_TEXT[ESTALE]}" || return
    done
}

# Both at their caller's $revision.
guarded_spec() {
    cp "$WORK/$1.hcl" "web/spec@$revision"
}

guarded_count() {
    put "web/count@$revision" "$1"
}

# rolling [SETTING...]: two allocs of v0, and a rollout of v1 that stays under way.
rolling() {
    deploy web "$SERVING" group.count=2 env.RELEASE=v0
    submit web "$SERVING" group.count=2 env.RELEASE=v1 update.min_healthy_time=4m "$@"
    serves web 'v0 v1'
}

test_no_acknowledged_spec_or_count_is_lost_in_a_race() {
    deploy web "$SERVING" env.RELEASE=v0
    autoscaler_start
    local version
    for version in {1..25}; do
        submit web "$SERVING" "env.RELEASE=v$version" update.max_parallel=3
        holds web/version "$version"
        cmp "$WORK/web.hcl" web/spec
        cmp "$WORK/web.hcl" "web/versions/$version/spec"
    done
    reach web/versions/25/wait
    autoscaler_stop
    settle web
    holds web/version 25
    cmp "$WORK/scaled" web/count
    serves web "$(yes v25 | head -n "$(<"$WORK/scaled")" | paste -s -d ' ')"
}

test_a_versions_wait_is_the_truth_while_an_autoscaler_writes() {
    local careful=(restart.attempts=0 update.progress_deadline=0s update.auto_revert=true
        update.max_parallel=3) version
    deploy web "$SERVING" env.RELEASE=v0
    autoscaler_start
    for version in 1 3; do
        submit web "$SERVING" "env.RELEASE=v$version" "${careful[@]}"
        reach "web/versions/$version/wait"
        [[ $(releases web) =~ ^(v$version ?)+$ ]]
        submit web 'exit 7' env.RELEASE=bad "${careful[@]}" update.min_healthy_time=4m
        refused ECANCELED reach "web/versions/$((version + 1))/wait"
    done
    autoscaler_stop
    daemon_restart
    for version in 1 3; do
        word_is "web/versions/$version/wait" healthy
        refused ECANCELED cat "web/versions/$((version + 1))/wait"
    done
}

test_a_scale_does_not_bypass_a_rollout() {
    rolling
    park web/versions/1/wait
    echo 4 >web/count
    serves web 'v0 v1 v1 v1'
    throughout 300 noted 2 'start v0'
    health_is web progressing
    test ! -e "$WORK/parked.status"
    holds web/version 1
}

test_before_promotion_a_scale_adds_the_stable_version() {
    deploy web "$SERVING" env.RELEASE=v0
    submit web "$SERVING" env.RELEASE=v1 update.canary=1
    reach web/deployment/wait.awaiting-promotion
    echo 3 >web/count
    serves web 'v0 v0 v0 v1'
    echo 0 >web/count
    serves web ''
    echo 2 >web/count
    serves web 'v0 v0 v1'
    await web awaiting-promotion
    echo promote >web/ctl
    settle web
    serves web 'v1 v1'
}

test_later_scaling_does_not_prolong_a_versions_wait() {
    deploy web idle resources.memory=600000
    echo 2 >web/count
    await web blocked
    reach web/versions/0/wait
    word_is "$WORK/reached" healthy
}

test_of_two_writers_of_a_guarded_spec_exactly_one_wins() {
    local revision=0 round winner
    mkdir web
    for round in {0..9}; do
        spec web idle group.count=0 "env.RELEASE=a$round" >"$WORK/a.hcl"
        spec web idle group.count=0 "env.RELEASE=b$round" >"$WORK/b.hcl"
        winner=$(race guarded_spec a b)
        prints_lines 1 grep . <<<"$winner"
        cmp "$WORK/$winner.hcl" web/spec
        holds web/version "$round"
        revision=$(<web/revision)
    done
}

test_of_two_writers_of_a_guarded_count_exactly_one_wins() {
    local revision winner
    deploy web idle
    for _ in {1..20}; do
        revision=$(<web/revision)
        winner=$(race guarded_count 1 2)
        prints_lines 1 grep . <<<"$winner"
        holds web/count "$winner"
        test "$(<web/revision)" -gt "$revision"
    done
}

test_an_autoscaler_cannot_starve_a_guarded_spec() {
    deploy web idle
    local revision
    revision=$(<web/revision)
    autoscaler_start
    spec web idle env.RELEASE=v1 >"$WORK/v1.hcl"
    cp "$WORK/v1.hcl" "web/spec@$revision"
    refused ESTALE cp "$WORK/web.hcl" "web/spec@$revision"
    refused ESTALE cp "$WORK/web.hcl" web/spec@0
    autoscaler_stop
    cmp "$WORK/v1.hcl" web/spec
}

test_any_control_file_makes_a_guarded_count_stale() {
    deploy web idle
    local change revision
    for change in 'submit web idle env.RELEASE=v1' 'touch web/paused' 'rm web/paused' \
        'put web/groups/main/count 2'; do
        revision=$(<web/revision)
        $change
        refused ESTALE put "web/count@$revision" 5
    done
    holds web/count 2
}

test_on_scale_reject_refuses_a_scale_during_a_rollout_but_for_0() {
    rolling update.on_scale=reject
    refused EBUSY put web/count 3
    mentions web/error on_scale
    holds web/count 2
    echo 0 >web/count
    serves web ''
}

test_on_scale_reject_takes_a_scale_after_the_rollout() {
    deploy web idle update.on_scale=reject
    echo 2 >web/count
    echo 3 >web/count
    settle web
    runs web 3
}

test_a_count_outside_the_scaling_bounds_is_refused() {
    deploy web idle $'group+=scaling {\nmin = 2\nmax = 4\n}'
    runs web 2
    refused ERANGE put web/count 1
    refused ERANGE put web/count 5
    refused ERANGE put "web/count@$(<web/revision)" 5
    mentions web/error 'from 2 to 4'
    holds web/count 2
    echo 4 >web/count
    settle web
    runs web 4
}

test_new_scaling_bounds_clamp_the_count() {
    deploy web idle
    echo 4 >web/count
    deploy web idle $'group+=scaling {\nmin = 1\nmax = 2\n}'
    holds web/count 2
    runs web 2
    deploy web idle $'group+=scaling {\nmin = 3\nmax = 5\n}'
    holds web/count 3
    runs web 3
    mentions web/events 'clamped from 4 to 2' 'clamped from 2 to 3'
}
