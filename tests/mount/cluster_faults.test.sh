# shellcheck shell=bash disable=SC2016,SC2119 # Tasks expand their scripts; flags are optional.
# Faults of jobfs's leader and of etcd. Each strikes in a round of its own, while
#
#   web      is in the middle of a rollout, and two mounts race guarded writes to its count and spec
#   visit    a gradual batch, has a slot running, which then ends
#   sweepN   has a slot running on every node, also on one that is struck, which then ends
#   steady   has a task on every node, which nothing may stop
#
# After each the cluster must converge, and the history of the writes must be linearizable.

# shellcheck source=tests/mount/lib/cluster_fleet.sh
. "$SOURCE/tests/mount/lib/cluster_fleet.sh"

readonly POLL_S=0.25
readonly SLOTS_A_ROUND=3
readonly HISTORY=$WORK/history.json

# The writers register it. A prestart task holds all but the first slot until the round's gate opens.
web_release() {
    spec web idle "env.RELEASE=v$1" update.max_parallel=1 \
        'group+=spread { attribute = "${node.unique.name}" }' \
        "group+=$(task_block hold '[ "$NOMAD_ALLOC_INDEX" = 0 ] || { note "held $ROUND"; gate "$ROUND"; }' \
            "env.ROUND=$1" env.POLL_S=$POLL_S 'task+=lifecycle { hook = "prestart" }')" >"$WORK/next.hcl"
    mv "$WORK/next.hcl" "$WORK/web.hcl"
}

# rounds_prepare N
rounds_prepare() {
    round=0 rounds=$1
    fleet_start
    submit steady idle job.type=system update.max_parallel=4
    submit visit 'note "begin $NOMAD_ALLOC_INDEX"; gate $((NOMAD_ALLOC_INDEX / SLOTS + 1))
        note "end $NOMAD_ALLOC_INDEX"' env.SLOTS=$SLOTS_A_ROUND env.POLL_S=$POLL_S job.type=batch \
        update.max_parallel=1 group.count=$((rounds * SLOTS_A_ROUND)) \
        'group+=spread { attribute = "${node.unique.name}" }'
    open_gate 0
    web_release 0
    mkdir web
    echo 4 >web/count
    cp "$WORK/web.hcl" web/spec
    settle web
    settle steady
    steady_pids=$(job_pids steady)
    prints 'n1 n2 n3 n4' whereabouts steady
    everywhere health_is web healthy
    : >"$HISTORY"
}

# round_begin [WITNESS]: sets $chief to jobfs's leader and $witness to another host, which the case
# then uses. Returns with a writer on each, and the rollout under way.
round_begin() {
    ((++round))
    chief=$(leader)
    witness=${1:-n2}
    [[ $chief != "$witness" ]] || witness=n3
    use "$witness"
    submit "sweep$round" 'note "sweep $ROUND $(hostname)"; gate "$ROUND"' job.type=sysbatch \
        "env.ROUND=$round" env.POLL_S=$POLL_S
    web_release "$round"
    python3 -B "$SOURCE/tests/history/record.py" "$HISTORY" "$WORK/web.hcl" \
        "$chief=$(host_mount "$chief")/jobs/web" "$witness=$MOUNT/jobs/web" &
    writers=$!
    writes_go_on "$chief" "$witness"
    eventually mentions "$OUT/notes" "^held $round$" "^begin $(((round - 1) * SLOTS_A_ROUND))$"
    eventually noted 4 "^sweep $round "
    version=$(<web/version)
}

# strike COMMAND...: the fault, after which the rollout and the batch are free to go on.
strike() {
    word_is "web/versions/$version/outcome" pending
    "$@"
    open_gate "$round"
}

# answers HOST PATTERN: how many of its writes have had such an outcome.
answers() {
    grep -cE "\"mount\": \"$1\".*\"outcome\": \"($2)\"" "$HISTORY" || true
}

has_more_answers() {
    (($(answers "$1" "$2") > $3))
}

# writes_get PATTERN HOST...: waits for two more each, as the first may have been under way.
writes_get() {
    local host
    for host in "${@:2}"; do
        eventually has_more_answers "$host" "$1" $(($(answers "$host" "$1") + 1))
    done
}

writes_go_on() {
    writes_get accepted "$@"
}

# Another host leads, and plans: the rollout had stood still without it.
chief_is_replaced() {
    eventually leader_is_not "$chief"
    deploy "probe$round" true job.type=batch \
        "job+=constraint {
            attribute = \"\${node.unique.name}\"
            value = \"$witness\"
        }"
    writes_go_on "$witness"
}

leader_is_not() {
    local name
    name=$(leader) && [[ $name != "$1" ]]
}

etcd_leader_is_not() {
    local name
    name=$(etcd_leader) && [[ $name != "$1" ]]
}

# What every mount must agree on.
view() {
    cat ../leader web/{revision,version,count,spec,status} {visit,steady}/status
    head -q -n 1 ../nodes/*/status
}

mounts_agree() {
    local host wanted
    wanted=$(view)
    for host in "${FLEET[@]}"; do
        prints "$wanted" on "$host" view || return
    done
}

# Each process that the mount tells of is there, on that node, and no other is.
processes_match() {
    local wanted
    wanted=$(jq -r '[.allocs[] | .node as $node | .tasks[] | select(.pid) | [.pid, $node]] | sort[] |
        "\(.[0]) \(.[1])"' web/status.json)
    prints "$wanted" job_places web
}

# Each slot so far began once and ended once, in order, and the next round's first has begun.
visits_wanted() {
    local slot
    for ((slot = 0; slot < round * SLOTS_A_ROUND; slot++)); do
        printf '%s\n' "begin $slot" "end $slot"
    done
    ((round == rounds)) || echo "begin $slot"
}

# Call it once the fault is undone.
round_end() {
    local host count
    writes_go_on "$chief" "$witness"
    reach "web/versions/$version/wait"
    kill "$writers"
    eventually not is_alive "$writers"
    wait "$writers"
    python3 -B "$SOURCE/tests/history/check.py" "$HISTORY"

    for host in "${NODES[@]}"; do eventually node_is "$host" ready; done
    eventually prints "$(visits_wanted)" notes '^(begin|end) '
    ((round < rounds)) || settle visit
    settle "sweep$round"
    noted $((round * 4)) ^sweep
    eventually leader
    eventually mounts_agree
    read -r count <web/count
    eventually mentions web/deployment/status '^healthy$' "version $round: $count of $count healthy"
    serves web "$(yes "v$round" | head -n "$count" | paste -s -d ' ')"
    eventually processes_match
    prints "$steady_pids" job_pids steady
}

# Every host finds another member, so the whole rollout ends without this one.
etcd_goes_on_without() {
    eventually etcd_leader_is_not "$1"
    writes_go_on "$chief" "$witness"
    everywhere mentions "web/versions/$version/outcome" '^succeeded$'
}

test_the_leader_is_killed_and_the_next_is_frozen() {
    rounds_prepare 2

    round_begin
    strike host_kill "$chief"
    chief_is_replaced
    host_revive "$chief"
    round_end

    # It wakes up believing that it leads, with a write waiting for it.
    round_begin
    strike host_freeze "$chief"
    chief_is_replaced
    host_thaw "$chief"
    round_end
}

test_the_leader_is_cut_off_and_then_the_leader_of_etcd() {
    local member
    rounds_prepare 2

    round_begin
    strike partition "$chief"
    chief_is_replaced
    eventually on "$chief" health_is web unknown
    writes_get EROFS "$chief"
    heal
    round_end

    # Only from its peers: its clients still reach a member that falls behind.
    round_begin
    member=$(etcd_leader)
    strike partition "$member" etcd1 etcd2 etcd3
    etcd_goes_on_without "$member"
    heal
    round_end
}

test_the_leader_of_etcd_is_killed_and_the_next_is_frozen() {
    local member
    rounds_prepare 2

    round_begin
    member=$(etcd_leader)
    strike etcd_kill "$member"
    etcd_goes_on_without "$member"
    etcd_revive
    round_end

    round_begin
    member=$(etcd_leader)
    strike etcd_freeze "$member"
    etcd_goes_on_without "$member"
    etcd_thaw "$member"
    round_end
}

# etcd still takes what a host sends, which does not learn what became of it. The admin host commits
# nothing but writes, so there it is one of those.
test_a_writer_and_then_the_leader_hear_no_answers() {
    rounds_prepare 2

    round_begin admin
    strike deafen "$witness"
    writes_get 'ETIMEDOUT|EROFS' "$witness"
    writes_go_on "$chief"
    heal
    round_end

    round_begin
    strike deafen "$chief"
    chief_is_replaced
    writes_get EROFS "$chief"
    heal
    round_end
}

test_etcd_is_compacted_under_a_watcher_and_goes_down_altogether() {
    rounds_prepare 2

    # The witness loses its watch, and what it misses meanwhile can no longer be replayed.
    deploy doomed idle job.type=system update.max_parallel=4
    round_begin
    etcd_compact
    strike partition "$witness"
    await web unknown
    on admin rmdir doomed
    writes_go_on "$chief"
    etcd_compact
    host_runs "$witness" doomed 1
    heal
    eventually runs doomed 0
    eventually test ! -e doomed
    round_end

    round_begin
    strike etcd_kill
    everywhere health_is web unknown
    writes_get EROFS "$chief" "$witness"
    # With the time that those took, longer than a lease lasts.
    throughout 6000 steady_is_alive
    etcd_revive
    round_end
}

steady_is_alive() {
    local pid
    for pid in $steady_pids; do
        is_alive "$pid" || return
    done
    sleep 0.5
}
