# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# The five problems of docs/problems.md, across real nodes.

# shellcheck source=tests/mount/lib/cluster_fleet.sh
. "$SOURCE/tests/mount/lib/cluster_fleet.sh"

# noted_field N PATTERN: that word of each matching note, sorted, on one line.
noted_field() {
    notes "$2" | cut -d ' ' -f "$1" | sort | paste -s -d ' '
}

test_a_batch_visits_four_hosts_in_turn_and_stops_at_one_that_fails() {
    fleet_start
    submit visit 'note "begin $NOMAD_ALLOC_INDEX $(hostname) $(now_ms)"
        [ "$NOMAD_ALLOC_INDEX" != 2 ] || [ -e "$OUT/gate.repaired" ] || exit 1
        sleep 0.2; note "end $NOMAD_ALLOC_INDEX $(hostname) $(now_ms)"' \
        job.type=batch group.count=4 update.max_parallel=1 update.stagger=300ms restart.attempts=0 \
        'group+=constraint { distinct_hosts = true }'
    refused ECANCELED settle visit
    everywhere mentions visit/deployment/status '^failed$' '2 of 4 complete, 1 failed, 1 not started'
    throughout 500 noted 0 'begin 3'

    open_gate repaired
    on n3 put visit/ctl retry
    on n3 settle visit
    everywhere health_is visit complete
    prints 'begin 0,end 0,begin 1,end 1,begin 2,begin 2,end 2,begin 3,end 3' \
        paste -s -d , <(notes | cut -d ' ' -f 1,2)
    prints 'n1 n2 n3 n4' noted_field 3 ^end
    noted 2 "begin 2 $(noted_field 3 '^end 2') "
    # No slot began within the stagger of another's end.
    prints '' awk '$1 == "end" { ended = $4 } $1 == "begin" && $4 - ended < 300' "$OUT/notes"
}

test_an_old_batch_run_on_one_host_holds_back_the_new_version_on_all() {
    local script='note "begin $RELEASE $(hostname)"
        [ "$RELEASE $(hostname)" != "v0 n3" ] || gate slow; note "end $RELEASE $(hostname)"'
    fleet_start
    submit train "$script" job.type=sysbatch env.RELEASE=v0
    eventually mentions train/deployment/status '3 of 4 complete, 1 running'

    on n2 submit train "$script" job.type=sysbatch env.RELEASE=v1
    on n4 submit train "$script" job.type=sysbatch env.RELEASE=v2
    everywhere mentions train/deployment/status '^waiting$' \
        'version 2 starts when the run of version 0 has ended'
    park train/versions/2/wait
    throughout 700 noted 0 ' v[12] '

    open_gate slow
    unparked >/dev/null
    reach train/versions/0/wait
    refused ECANCELED reach train/versions/1/wait
    prints 'end v0 n3' sed -n 8p "$OUT/notes"
    prints 'n1 n2 n3 n4' noted_field 3 '^begin v0'
    prints 'n1 n2 n3 n4' noted_field 3 '^end v2'
    noted 16 .
}

# Scales between 3 and 6 until the gate "calm" is open, and ends on 8.
autoscale() {
    local turn=0
    until [[ -e $OUT/gate.calm ]]; do
        echo $((3 + turn++ % 4)) >api/count
        sleep 0.2
    done
    echo 8 >api/count
}

test_one_mount_scales_while_another_deploys() {
    local settings=(update.max_parallel=1 update.min_healthy_time=300ms
        'group+=spread { attribute = "${node.unique.name}" }') revision scaler
    fleet_start
    submit api "$SERVING" env.RELEASE=v0 "${settings[@]}"
    echo 4 >api/count
    settle api
    revision=$(<api/revision)

    eventually on n2 holds api/count 4
    on n2 autoscale &
    scaler=$!
    eventually mentions api/events 'scaled main from 3 to 4'
    spec api "$SERVING" env.RELEASE=v1 "${settings[@]}" >"$WORK/v1.hcl"
    cp "$WORK/v1.hcl" "api/spec@$revision"
    # A second pipeline, on a third mount, read the same revision.
    spec api "$SERVING" env.RELEASE=late "${settings[@]}" >"$WORK/late.hcl"
    refused ESTALE on n3 cp "$WORK/late.hcl" "api/spec@$revision"
    reach api/versions/1/wait
    sed -n '/registered version 1/,/version 1 is healthy/p' api/events >"$WORK/meanwhile"
    mentions "$WORK/meanwhile" 'scaled main'

    open_gate calm
    wait $scaler
    everywhere mentions api/deployment/status '^healthy$' 'version 1: 8 of 8 healthy'
    everywhere cmp api/spec "$WORK/v1.hcl"
    prints 'v1 v1 v1 v1 v1 v1 v1 v1' releases api
    prints 'n1 n2 n3 n4' paste -s -d ' ' <(whereabouts api | tr ' ' '\n' | uniq)
}

test_a_system_job_is_paused_fleet_wide_from_the_admin_host() {
    fleet_start
    deploy agent 'leave() { [ "$(hostname)" != n3 ] || gate flushed; exit; }
        trap leave INT; note "start $(hostname)"; while true; do sleep 0.2; done' \
        job.type=system update.max_parallel=4 task.kill_timeout=25s
    eventually noted 4 start

    # It is not `paused` until the slowest node has stopped.
    echo 'kernel upgrade' >agent/paused
    park agent/deployment/wait.paused
    eventually host_runs n1 agent 0
    eventually host_runs n2 agent 0
    eventually host_runs n4 agent 0
    everywhere health_is agent pausing
    open_gate flushed
    unparked >/dev/null
    runs agent 0
    everywhere mentions agent/deployment/status '^paused$' 'kernel upgrade'

    host_start n5
    eventually node_is n5 ready
    throughout 500 noted 4 start

    rm agent/paused
    settle agent
    eventually prints 'n1 n1 n2 n2 n3 n3 n4 n4 n5' noted_field 2 start
}

test_a_node_joins_while_canaries_are_blocked() {
    local script='note "start $RELEASE $(hostname)"; idle'
    local site=(job.priority=1 group.count=4 resources.memory=600 update.canary=1
        update.max_parallel=4)
    fleet_start --memory 1000
    deploy scanner idle job.type=system resources.memory=300 update.max_parallel=4
    deploy site "$script" env.RELEASE=v0 "${site[@]}"
    submit site "$script" env.RELEASE=v1 "${site[@]}"
    everywhere mentions site/deployment/status '^blocked$' 'too little memory rules out 4 nodes'

    # This one has room for the canary or the scanner, which would evict it.
    host_start small --memory 800
    eventually host_runs small scanner 1
    eventually mentions site/deployment/status '^blocked$' 'too little memory rules out 5 nodes'

    host_start large --memory 1000
    reach site/deployment/wait.awaiting-promotion
    eventually prints 'start v1 large' notes v1
    eventually prints 'large n1 n2 n3 n4 small' whereabouts scanner
    not grep -E 'preempted|placed .* on small' site/events

    eventually on n2 health_is site awaiting-promotion
    on n2 put site/ctl 'promote --version 1'
    reach site/versions/1/wait
    serves site 'v1 v1 v1 v1'
}
