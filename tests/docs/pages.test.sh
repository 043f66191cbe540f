# shellcheck shell=bash
# shellcheck disable=SC2016 # A task's shell expands its script.
# The transcripts that need one host.

# shellcheck source=tests/docs/lib.sh
. "$SOURCE/tests/docs/lib.sh"

test_readme() {
    cd "$WORK" || return
    cp "$SOURCE/examples/web.nomad.hcl" .
    before 'tail' eventually mentions "$MOUNT/jobs/web/allocs/web.4/stdout" serves
    transcript README.md#jobfs
}

test_files() {
    cd "$WORK" || return
    spec web idle >web.nomad.hcl
    transcript docs/files.md#the-files
}

test_faulty_files() {
    cd "$WORK" || return
    listing docs/spec.md#the-job-file | sed s/command/comand/ >web.hcl
    transcript docs/spec.md#the-job-file

    cat >backup.hcl <<END
job "backup" {
  type = "batch"
  periodic {
    crons = ["0 0 30 2 *"]
    time_zone = "Europe/Berln"
  }
$(group_block main true)
}
END
    transcript docs/runs.md#syntax

    echo 'state-dir = "state"' >jobfs.hcl
    transcript docs/install.md#settings
}

test_language() {
    cd "$MOUNT" || return
    listing docs/language.md#the-language-of-job-files >"$WORK/index.hcl"
    stands_for index.hcl "$WORK/index.hcl"
    mkdir jobs/index
    touch jobs/index/paused # Its program is made up.
    transcript docs/language.md#the-language-of-job-files
    prints $'shard-a\nshard-c' ls jobs/index/groups
}

test_artifacts() {
    needs_namespace # For a port of its own.
    python3 -m http.server --bind 127.0.0.1 --directory "$OUT" 8000 >/dev/null 2>&1 &
    eventually curl --noproxy '*' -s http://127.0.0.1:8000/
    submit web idle restart.delay=10m restart.interval=1h \
        $'task+=artifact {\nsource = "http://127.0.0.1:8000/app"\n}'
    eventually mentions web/allocs/main.0/events 'restart 1'
    transcript docs/artifacts.md#failures
}

test_backup() {
    daemon_stop
    rm -r "$STATE"
    daemon_start --node-name web1
    deploy web idle
    deploy report true job.type=batch
    submit nightly true job.type=batch 'job+=periodic { crons = ["0 0 1 1 * 2099"] }'
    cd "$WORK" || return
    mkdir -p srv/backups
    transcript docs/backup.md#backup-and-restore

    stands_for 'ssh vault' 'sh -c'
    transcript docs/backup.md#taking-a-backup
    mentions <(gunzip <jobfs.jsonl.gz) '"end":true'
}

test_exec() {
    grep -q 'driver.exec=' ../nodes/*/attributes || skip "this host has no driver exec"
    submit web idle task.driver=exec 'config.args=["-c", "id -un; echo $(ls /); exec sleep 600"]'
    eventually mentions web/allocs/main.0/stdout usr
    transcript docs/drivers.md#exec
}

test_host_volumes() {
    mkdir -p "$WORK/srv/pgdata"
    transcript docs/drivers.md#host-volumes
    mentions "$MOUNT"/nodes/*/status pgdata
}

test_limits() {
    needs_cgroups
    transcript docs/drivers.md#limits
}

test_watched_folder() {
    needs_root
    cd "$WORK" || return
    mkdir -p etc/jobs
    spec web idle >web.nomad.hcl
    before head eventually mentions "$MOUNT/jobs/web/events" registered
    transcript docs/events.md#a-watched-folder

    sed -i '1a\  tpye = "service"' etc/jobs/web.nomad.hcl
    eventually mentions "$MOUNT/error" tpye
    transcript docs/events.md#bad-files
}

test_permissions() {
    needs_namespace
    deploy web idle
    cd "$WORK" || return
    cp /etc/passwd /etc/group .
    printf '%s:x:%s:61000::/:/bin/sh\n' olga 61001 ann 61002 >>passwd
    echo jobs:x:61000:olga,ann >>group
    mount --bind passwd /etc/passwd
    mount --bind group /etc/group
    transcript docs/permissions.md#permissions
}

test_gradual_batch() {
    example_files gradual-batch
    touch "$WORK/host2.down"
    register deploy
    before 'echo retry' rm "$WORK/host2.down"
    transcript docs/problems.md#gradual-batch
}

test_one_batch_run_at_a_time() {
    example_files one-run-at-a-time
    register train
    eventually word_is train/allocs/model.0/status running
    before 'cat train/versions/0/wait' touch "$WORK/v0.done"
    transcript docs/problems.md#one-batch-run-at-a-time
}

autoscaler() {
    local count
    while true; do
        for count in 3 4 2; do
            echo $count >api/count
            sleep 0.2
        done
    done
}

test_scaling_during_a_deployment() {
    local release
    example_files scale-during-deploy
    register api
    settle api
    for release in v1 broken; do
        sed "s/v0/$release/" "$WORK/api.hcl" >"$WORK/$release.hcl"
        stands_for $release.hcl "$WORK/$release.hcl"
    done
    # So that even a slow machine sees it fail before it counts as healthy.
    sed -i 's/"50ms"/"1m"/' "$WORK/broken.hcl"
    before 'cp v1.hcl' eventually mentions api/events scaled
    transcript docs/problems.md#scaling-during-a-deployment
}

test_pause() {
    example_files pause
    register import
    eventually word_is import/allocs/import.0/status running
    transcript docs/problems.md#pause
}

test_a_preempted_canary() {
    daemon_restart --memory 1024
    example_files preempted-canary
    register site
    settle site
    sed -i 's/memory = 16/memory = 600/' site/spec
    await site awaiting-promotion
    cp "$WORK/scanner.hcl" "$WORK/smaller.hcl"
    stands_for smaller.hcl "$WORK/smaller.hcl"
    sed -i 's/memory = 16/memory = 600/' "$WORK/scanner.hcl"
    register scanner
    settle scanner
    await site blocked
    transcript docs/problems.md#a-preempted-canary
}

test_periodic_jobs() {
    example_files nightly-backup
    sed -i 's/30 2 \* \* \*/0 30 2 * * * 2099/' "$WORK/backup.hcl" # No tick falls into the case.
    mkdir "$WORK/data"
    register backup
    echo launch first >backup/ctl
    cat backup/runs/first/wait >/dev/null
    rmdir "$WORK/data"
    echo launch >backup/ctl
    await backup degraded
    before 'echo launch' mkdir "$WORK/data"
    transcript docs/runs.md#periodic-jobs
}

test_work_queues() {
    example_files work-queue
    register shout
    touch "$WORK/go"
    echo letter 1 >"$WORK/letter.txt"
    stands_for letter.txt "$WORK/letter.txt"
    submit other true job.type=batch 'job+=parameterized {}'
    touch other/paused
    transcript docs/runs.md#work-queues
    mentions other/deployment/status.json '"queued": ?500'
}

test_dependencies() {
    example_files migration
    register migrate
    register site
    settle site
    touch "$WORK/locked"
    sed -i s/v1/v2/ migrate/spec site/spec
    eventually mentions site/deployment/status 'it has failed'
    transcript docs/runs.md#dependencies
}

test_scheduling() {
    submit web idle group.count=3 resources.memory=400000
    eventually mentions web/deployment/status '2 of 3 healthy'
    transcript docs/scheduling.md#placement

    rmdir web
    submit web idle group.count=2 $'group+=network {\nport "http" { static = 8080 }\n}'
    eventually mentions web/deployment/status '1 of 2 healthy'
    transcript docs/scheduling.md#ports
}

test_services() {
    daemon_restart --address 10.0.0.5
    deploy hello idle group.count=2 $'group+=network {\nport "http" {}\n}' \
        $'group+=service {\nname = "hello"\nport = "http"\n}'
    transcript docs/services.md#ports-services-and-checks
}

test_tasks() {
    deploy web '[ ! -e "$OUT/gate.crash" ] || idle; gate crash; exit 1'
    open_gate crash
    eventually prints 2 grep -c healthy web/allocs/main.0/events
    transcript docs/tasks.md#how-tasks-run
    transcript docs/templates.md#secrets
    holds web/secrets/password hunter2
}

# on_a_terminal ARGUMENT...: prints the screen that jobfs leaves.
on_a_terminal() {
    local tmux=(tmux -u -f /dev/null -S "$WORK/tmux")
    SHELL=/bin/sh "${tmux[@]}" new-session -d -x 80 -y 20 "LC_ALL=C.UTF-8 JOBFS_MOUNT=$MOUNT $JOBFS $*
        echo ended with \$?; sleep $PATIENCE_S"
    eventually screen_has_ended "${tmux[@]}"
    "${tmux[@]}" kill-server
    sed '/^ended with 0$/,$d' "$WORK/screen"
}

screen_has_ended() {
    "$@" capture-pane -p >"$WORK/screen"
    mentions "$WORK/screen" '^ended with'
}

test_run() {
    cd "$WORK" || return
    cat >web.nomad.hcl <<END
variable "tag" {}
job "web" {
  meta { tag = var.tag }
  update { min_healthy_time = "50ms" }
$(group_block app idle group.count=5)
$(group_block cache idle)
}
END
    stands_for 'jobfs run' 'on_a_terminal run'
    transcript docs/run.md#jobfs-run
}
