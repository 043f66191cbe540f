# shellcheck shell=bash
# Nodes that join, restart, fall silent, come back and are drained; and a cluster without its etcd.
# shellcheck disable=SC2016 # Scripts and specs are expanded by their tasks.

pinned_to() {
    printf 'group+=constraint {\nattribute = "${node.unique.name}"\nvalue = "%s"\n}' "$1"
}

drawn_to() {
    printf 'group+=affinity {\nattribute = "${node.unique.name}"\nvalue = "%s"\n}' "$1"
}

# host_is_refused HOST PATTERN [FLAG...]
host_is_refused() {
    host_launch "$1" "${@:3}"
    host_exits "$1" 1
    mentions <(tail -n 1 "$(host_log "$1")") "$2"
}

test_a_name_and_a_state_folder_belong_to_one_node() {
    etcd_start
    host_start admin --no-tasks
    host_start n1
    use admin
    prints n1 ls "$MOUNT/nodes"
    deploy web idle
    local pid
    pid=$(host_job_pids n1 web)

    host_is_refused twin 'node name n1 is in use by another jobfs' --node-name n1
    host_is_refused twin 'node name admin is in use' --node-name admin --no-tasks
    host_stop n1
    host_is_refused twin 'belongs to another state folder.*rmdir nodes/n1' --node-name n1
    host_is_refused n1 'still has allocs; start it without --no-tasks' --no-tasks
    host_is_refused n1 'belongs to the node n1, which still has allocs' --node-name other
    host_is_refused n1 'has allocs of another cluster.*would kill' --etcd-prefix /other
    host_launch_alone n1
    host_exits n1 1
    mentions "$(host_log n1)" 'node n1 in a cluster; pass --etcd'

    host_start n1
    await web healthy
    prints "$pid" host_job_pids n1 web
}

test_a_daemon_restarts_unnoticed_and_hands_over_the_lead() {
    etcd_start
    host_start n1
    host_start admin --no-tasks
    use admin
    prints n1 leader
    mentions "$MOUNT/nodes/n1/status" 'it leads the cluster'
    deploy web idle
    local pid
    pid=$(host_job_pids n1 web)

    # It takes up its dead predecessor's name and lead, without waiting for their lease.
    host_kill n1
    host_revive n1
    deploy other idle
    host_stop n1
    eventually prints admin leader
    host_revive n1
    await web healthy
    prints "$pid" host_job_pids n1 web
}

test_a_silent_nodes_allocs_go_by_their_disconnect_and_stop_when_it_is_back() {
    etcd_start
    host_start admin --no-tasks
    hosts_start n1 n2
    use admin
    local on_n1
    on_n1=$(drawn_to n1)
    deploy moves idle "$on_n1" 'group+=disconnect { lost_after = "1s" }'
    deploy waits idle "$on_n1"
    deploy stays idle "$on_n1" 'group+=disconnect {
        lost_after = "1s"
        replace = false
    }'
    deploy yields idle "$on_n1" 'group+=disconnect { stop_on_client_after = "1s" }' task.kill_timeout=1s
    submit batch 'note batch; gate batch' "$on_n1" job.type=batch
    eventually noted 1 batch
    local lost
    lost=$(alloc_id moves main.0)

    partition n1
    # It hears of this one only when it is back, and has no cause to stop it then.
    submit late 'note late' "$on_n1" job.type=batch 'group+=disconnect { stop_on_client_after = "1s" }'
    eventually node_is n1 down
    word_is late/allocs/main.0/status unknown
    word_is waits/allocs/main.0/status unknown
    mentions waits/deployment/status '^degraded' 'node n1 is silent' 'echo stop > '
    mentions "$MOUNT/nodes/n1/status" 'rmdir nodes/n1'
    await moves healthy
    await yields healthy
    word_is "$MOUNT/allocs/$lost/status" lost
    host_runs n2 moves 1
    host_runs n1 moves 1
    eventually host_runs n1 yields 0
    host_runs n2 stays 0
    open_gate batch
    eventually runs batch 0
    word_is batch/allocs/main.0/status unknown

    heal
    eventually node_is n1 ready
    eventually host_runs n1 moves 0
    await batch complete
    noted 1 batch
    await late complete
    not grep 'cut off' late/events
    await waits healthy
    await stays healthy
    host_runs n1 waits 1
    host_runs n1 stays 1
    runs moves 1
    mentions "$MOUNT/events" 'nodes/n1: the node is silent' 'nodes/n1: the node is back'
}

test_a_removed_node_that_comes_back_stops_its_tasks() {
    etcd_start
    host_start admin --no-tasks
    hosts_start n1 n2
    use admin
    deploy one idle "$(pinned_to n1)"
    submit two 'note two; idle' "$(pinned_to n2)" job.type=batch
    eventually noted 1 two
    refused EPERM rmdir "$MOUNT/nodes/n1"

    partition n1
    partition n2
    eventually node_is n1 down
    eventually node_is n2 down
    rmdir "$MOUNT"/nodes/{n1,n2}
    rmdir one
    host_start heir --node-name n2
    eventually noted 2 two
    etcd_compact

    heal
    eventually node_is n1 ready
    eventually host_runs n1 one 0
    host_exits n2 1
    mentions "$(host_log n2)" 'node name n2 is in use by another jobfs'
    host_runs n2 two 0
    host_runs heir two 1
}

test_a_drain_moves_a_service_before_it_stops_it() {
    etcd_start
    host_start admin --no-tasks
    hosts_start n1 n2
    use admin
    deploy web 'trap "note stop \$NODE; exit" INT; note start $NODE; serve' "$(drawn_to n1)" \
        'env.NODE=${node.unique.name}' 'group+=migrate { min_healthy_time = "200ms" }'
    deploy agent idle job.type=system

    on n2 touch ../nodes/n1/drain
    cat "$MOUNT/nodes/n1/wait.drained" >/dev/null
    prints $'start n1\nstart n2\nstop n1' notes
    host_runs n1 agent 0

    # With nothing left on it, it may become an admin host.
    host_stop n1
    host_start n1 --no-tasks
    eventually prints n2 ls "$MOUNT/nodes"
    prints '' find "$(host_state n1)" -name 'replica*'
}

# It wakes with a timer due and no news, and so plans what its successor has done already.
test_a_deposed_leaders_plan_does_not_land() {
    etcd_start
    host_start old --no-tasks
    host_start n1
    use n1
    submit visit 'note "slot $NOMAD_ALLOC_INDEX"' job.type=batch group.count=2 \
        update.max_parallel=1 update.stagger=3s
    eventually on old word_is visit/allocs/main.0/status complete
    host_freeze old
    partition old
    eventually prints n1 leader
    await visit complete

    host_thaw old
    cat "$(host_mount old)/summary" >/dev/null # Its loop has turned.
    heal
    eventually on old prints n1 leader
    on old touch visit/paused
    prints_lines 2 grep placed visit/events
    noted 1 'slot 1'
}

test_without_etcd_tasks_go_on_and_are_restarted() {
    etcd_start
    host_start n1
    use n1
    deploy web 'note started; idle' restart.attempts=5
    mkdir bare

    # It is opened before the mount knows of the outage, and must not go by what was known then.
    etcd_kill
    park web/deployment/wait
    await web unknown
    throughout 200 test ! -e "$WORK/parked.status"
    kill "$(<"$WORK/parked.pid")"
    not unparked
    await bare unknown
    word_is web/deployment/wait.unknown unknown
    park "$MOUNT/nodes/n1/wait.ready"
    kill "$(<"$WORK/parked.pid")"
    not unparked
    mentions web/deployment/status 'last known state' '1 of 1 healthy'
    mentions "$MOUNT/summary" 'state is unknown'
    mentions web/allocs/main.0/status 'state is unknown'
    mentions web/allocs/main.0/tasks/*/status 'state is unknown'
    prints '' cat "$MOUNT/leader"
    # shellcheck disable=SC2016 # The inner shell expands it.
    refused EROFS bash -c ': > "$0"' "$MOUNT/nodes/n1/drain"
    refused EROFS put web/count 2
    refused EROFS put web/count 1
    refused EROFS mkdir other
    refused EROFS rmdir web
    mentions web/error 'etcd'
    kill "$(host_job_pids n1 web)"
    eventually noted 2 started

    # Nor does it take etcd to restart the daemon.
    host_kill n1
    host_revive n1
    use n1
    health_is web unknown
    kill "$(host_job_pids n1 web)"
    eventually noted 3 started
    park web/deployment/wait

    etcd_revive
    unparked
    holds web/count 1
    prints "$(host_job_pids n1 web)" task_pid web main.0
    put web/count 2
    eventually runs web 2
}

test_an_answer_takes_in_what_other_mounts_were_told() {
    etcd_start
    host_start n1
    host_start admin --no-tasks
    use admin

    # Away from the leader too, a write is answered once its plan is in.
    submit big idle resources.memory=2000000
    health_is big blocked

    # A stopped daemon gets these requests together with the news, and must see to the news first.
    deploy web idle
    local there=$MOUNT/jobs/web revision round
    use n1
    for round in 1 2 3; do
        revision=$(<web/revision)
        exec 3>"$there/count"
        host_freeze admin
        echo 2 >web/count
        echo 1 >&3 &
        host_thaw admin
        wait $!
        exec 3>&-
        eventually holds web/count 1
        refused ESTALE put "$there/count@$revision" 3

        submit web idle "env.ROUND=$round"
        cat "$there/deployment/wait" >"$WORK/outcome"
        mentions "$WORK/outcome" "version $round: 1 of 1 healthy"
    done
}

# bare_engine_start HOST: one that answers a probe, which it notes, and has no image.
bare_engine_start() {
    python3 -c 'import http.server, socketserver, sys
class Engine(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("/networks/bridge"):
            print("probed", sys.argv[2], flush=True)
        self.send_response_only(200 if self.path == "/_ping" else 404)
        self.send_header("Api-Version", "1.44")
        self.send_header("Libpod-Api-Version", "5.0")
        self.end_headers()
    do_POST = do_DELETE = do_GET
socketserver.UnixStreamServer(sys.argv[1], Engine).serve_forever()' "$WORK/$1.sock" "$1" >>"$OUT/notes" &
    eventually test -S "$WORK/$1.sock"
}

test_a_node_asks_its_engine_only_after_its_own_container_has_failed() {
    local host engines=()
    etcd_start
    for host in n1 n2; do
        bare_engine_start "$host"
        engines+=($!)
        host_start "$host" --docker-host "unix://$WORK/$host.sock"
        eventually mentions "$(host_mount "$host")/nodes/$host/attributes" driver.docker.engine
    done
    use n1
    for host in n1 n2; do
        mkdir "on-$host"
        cat >"on-$host/spec" <<END
job "on-$host" {
  type = "batch"
  constraint {
    attribute = "\${node.unique.name}"
    value     = "$host"
  }
  group "main" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }
    task "app" {
      driver = "docker"
      config { image = "absent:1" }
    }
  }
}
END
        await "on-$host" failed
        eventually noted 2 "probed $host"
    done
    noted 4 probed
    kill "${engines[@]}"
}
