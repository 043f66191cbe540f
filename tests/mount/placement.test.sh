# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Room, constraints, priorities and preemption, on a node of known size.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

# small_node [FLAG...]: 1000 MB and 1000 MHz.
small_node() {
    daemon_restart --memory 1000 --cpu 1000 "$@"
}

# constraint ATTRIBUTE OPERATOR [VALUE]: as a setting.
constraint() {
    printf 'job+=constraint {\nattribute = "${%s}"\noperator = "%s"\n' "$1" "$2"
    [[ -z ${3:-} ]] || printf 'value = "%s"\n' "$3"
    printf '}'
}

n_probes=0

# fits SETTING..., is_ruled_out SETTING...: each with a job of its own.
fits() {
    deploy "j$((++n_probes))" true job.type=batch "$@"
}

is_ruled_out() {
    submit "j$((++n_probes))" 'note misplaced' job.type=batch "$@"
    eventually mentions "j$n_probes/deployment/status" '^blocked$' 'rules out 1 node'
    noted 0 misplaced
}

# canary_is_evicted [SETTING...]: by the system job `agent`, while v0 goes on.
canary_is_evicted() {
    small_node
    deploy web "$SERVING" env.RELEASE=v0 resources.memory=100
    submit web "$SERVING" env.RELEASE=v1 resources.memory=600 update.canary=1 "$@"
    eventually noted 1 'start v1'
    deploy agent idle job.type=system job.priority=90 resources.memory=600
    prints v0 releases web
    eventually mentions web/deployment/status '^blocked$' '0 of 1 canaries healthy' \
        'preempted by job agent'
}

test_a_blocked_job_says_why_and_is_placed_when_there_is_room() {
    small_node
    deploy old idle resources.memory=800
    submit web idle resources.memory=300
    eventually mentions web/deployment/status '^blocked$' 'memory rules out 1 node'
    mentions "$(node)/status" '800 of 1000 MB'
    word_is web/status pending
    daemon_kill
    daemon_start --memory 1000
    park web/deployment/wait
    runs web 0
    rm -r old
    unparked >/dev/null
    runs web 1
}

# Specs without allocs share their commits with their plans whatever else is in flight; counts that
# take room must take turns.
test_writers_at_the_same_moment_are_not_given_the_same_room() {
    small_node
    local i writers=()
    for i in {1..8}; do
        submit "job$i" idle group.count=0 resources.memory=400
        spec "job$i" idle group.count=0 resources.memory=400 meta.round=2 >"$WORK/job$i.hcl"
    done
    mkfifo "$WORK/go"
    exec 9<>"$WORK/go"
    for i in {1..8}; do
        {
            cp "$WORK/job$i.hcl" "job$i/spec"
            prints 1 jq .version "job$i/deployment/status.json"
            exec >"job$i/count"
            echo ready >>"$OUT/notes"
            read -ru 9
            echo 1
        } &
        writers+=($!)
    done
    eventually noted 8 ready
    printf '\n%.0s' {1..8} >&9
    for i in "${writers[@]}"; do
        wait "$i"
    done
    prints 2 jq '.allocs | length' "$(node)/status.json"
    prints 6 grep -cx blocked <(cat job?/deployment/status)
}

test_cpu_counts_too() {
    small_node
    submit web idle group.count=3 resources.cpu=400
    eventually mentions web/deployment/status '^blocked$' '2 of 3 healthy' 'CPU rules out 1 node'
    runs web 2
    daemon_restart --cpu 1200
    settle web
    runs web 3
}

test_room_is_free_only_once_its_task_has_ended() {
    small_node
    deploy old 'trap "gate stop; note old; exit" INT; note ready; serve' resources.memory=800 \
        task.kill_timeout=1m
    eventually noted 1 ready
    submit web 'note new; idle' resources.memory=800
    rm -r old
    throughout 400 runs web 0
    open_gate stop
    eventually noted_in_order ready old new
}

test_the_highest_priority_gets_the_room_that_comes_free() {
    small_node
    deploy old idle resources.memory=800
    submit low idle resources.memory=800 job.priority=20
    submit high idle resources.memory=800 job.priority=70
    await high blocked
    rm -r old
    settle high
    health_is low blocked
}

test_the_node_is_measured_under_nomads_names() {
    mentions "$(node)/attributes" '^attr\.kernel\.name=linux$' \
        "^attr\.cpu\.numcores=$(nproc)\$" '^attr\.cpu\.arch=.' '^attr\.os\.name=.'
    grep -qxF "attr.kernel.version=$(uname -r)" "$(node)/attributes"
    fits "$(constraint attr.kernel.name = linux)" "$(constraint attr.cpu.numcores '>=' 1)" \
        "$(constraint attr.nomad.version semver '>= 1.4.0')" \
        "$(constraint attr.unique.hostname = "$(uname -n)")"
    is_ruled_out "$(constraint attr.kernel.name = windows)"
    mentions "j$n_probes/deployment/status" 'attr\.kernel\.name'
}

test_every_operator_accepts_and_rules_out() {
    echo 12 >"$(node)/meta/disks"
    echo 1.4.2 >"$(node)/meta/runtime"
    echo ssd,gpu >"$(node)/meta/has"
    local key operator good bad
    while IFS='|' read -r key operator good bad; do
        fits "$(constraint "meta.$key" "$operator" "$good")"
        is_ruled_out "$(constraint "meta.$key" "$operator" "$bad")"
    done <<'END'
disks|=|12|13
disks|!=|13|12
disks|<|100|12
disks|<=|12|9
disks|>|9|12
disks|>=|12|100
has|regexp|^ssd|^gpu
runtime|version|~> 1.4|~> 1.3.0
runtime|semver|>= 1.4.0|< 1.4.2
has|set_contains|gpu,ssd|gpu,tape
has|set_contains_any|gpu,tape|tape
END
    fits "$(constraint meta.has is_set)" "$(constraint meta.rack is_not_set)"
    is_ruled_out "$(constraint meta.rack is_set)"
    is_ruled_out "$(constraint meta.has is_not_set)"
}

test_datacenter_pool_and_class_come_from_the_flags() {
    daemon_restart --datacenter west1 --node-pool gpu --node-class big --meta rack=r1
    fits 'job.datacenters=["we*"]' job.node_pool=gpu "$(constraint node.class = big)" \
        "$(constraint meta.rack = r1)"
    fits job.node_pool=all
    is_ruled_out 'job.datacenters=["east1"]' job.node_pool=gpu
    mentions "j$n_probes/deployment/status" datacenter
    is_ruled_out
    mentions "j$n_probes/deployment/status" pool
}

test_distinct_hosts_and_distinct_property_bound_a_node() {
    echo r1 >"$(node)/meta/rack"
    submit one idle group.count=2 'group+=constraint { distinct_hosts = true }'
    submit two idle group.count=3 "$(constraint meta.rack distinct_property 2)"
    eventually mentions one/deployment/status '^blocked$' '1 of 2 healthy' distinct_hosts
    eventually mentions two/deployment/status '^blocked$' '2 of 3 healthy' distinct_property
    runs one 1
    runs two 2
}

test_affinity_and_spread_do_not_insist() {
    fits $'job+=affinity {\nattribute = "${meta.rack}"\nvalue = "r9"\n}' \
        'job+=spread { attribute = "${node.datacenter}" }' group.count=2
}

test_a_job_is_placed_as_soon_as_meta_suits_it() {
    submit web idle "$(constraint meta.rack = r2)"
    eventually mentions web/deployment/status '^blocked$' 'meta\.rack'
    echo r1 >"$(node)/meta/rack"
    throughout 200 health_is web blocked
    echo r2 >"$(node)/meta/rack"
    settle web
    daemon_restart
    holds "$(node)/meta/rack" r2
    mentions "$(node)/attributes" '^meta\.rack=r2$'
}

test_a_system_job_leaves_a_node_that_no_longer_suits_it() {
    echo yes >"$(node)/meta/watched"
    deploy agent idle job.type=system "$(constraint meta.watched is_set)"
    rm "$(node)/meta/watched"
    eventually runs agent 0
    await agent blocked
}

test_a_preempted_canary_is_replaced_and_the_rollout_goes_on() {
    canary_is_evicted update.auto_revert=true
    refused EINVAL put web/ctl promote
    park web/versions/1/wait
    rm -r agent
    reach web/deployment/wait.awaiting-promotion
    mentions "$WORK/reached" '^awaiting-promotion$' '1 of 1 canaries healthy'
    echo promote --version 1 >web/ctl
    unparked >/dev/null
    serves web v1
    eventually noted_in_order 'start v0' 'start v1' 'start v1'
}

test_a_canary_preempted_before_it_is_healthy_is_no_failure() {
    canary_is_evicted update.min_healthy_time=4m update.progress_deadline=0s \
        update.auto_revert=true reschedule.attempts=0 reschedule.unlimited=false
    daemon_kill
    daemon_start --memory 1000
    rm -r agent
    serves web 'v0 v1'
    health_is web progressing
}

test_a_node_that_opens_takes_its_system_jobs_first() {
    small_node
    touch "$(node)/cordoned"
    submit web 'note web; idle' job.priority=90 resources.memory=600
    submit agent idle job.type=system job.priority=10 resources.memory=600
    await web blocked
    rm "$(node)/cordoned"
    settle agent
    throughout 300 noted 0 web
}

test_a_system_job_evicts_the_least_important_and_no_more_than_it_needs() {
    small_node
    deploy low idle job.priority=10
    deploy mid idle job.priority=30
    deploy top idle job.priority=60
    deploy agent idle job.type=system job.priority=90
    runs low 0
    runs mid 1
    runs top 1
    mentions low/events 'preempted by job agent'
    rm -r agent
    await low healthy
}

test_a_victim_must_be_ten_priorities_below() {
    small_node
    deploy web idle job.priority=41 resources.memory=800
    submit agent idle job.type=system
    await agent blocked
    runs web 1
    deploy agent idle job.type=system job.priority=51
    runs web 0
}

test_services_preempt_only_with_the_flag() {
    small_node
    deploy low idle job.priority=10 resources.memory=800
    submit web idle job.priority=90
    await web blocked
    runs low 1
    small_node --preempt service
    settle web
    runs low 0
    submit agent idle job.type=system job.priority=100 resources.memory=800
    await agent blocked
    runs web 1
}
