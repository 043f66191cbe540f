# shellcheck shell=bash disable=SC2016 # Tasks expand their own words.
# What an installed jobfs needs: its helper programs, its settings, and its service manager.

# Takes jobfs-shim, jobfs-aide and, with --watch, jobfs-watch.
helpers_work() {
    deploy "$1" 'cat "$NOMAD_TASK_DIR/greeting"; idle' 'task+=template {
        destination = "local/greeting"
        data = "hello\n"
    }'
    eventually holds "$1/allocs/main.0/stdout" hello
}

# tests/install/run calls this one with each installed jobfs.
test_the_main_job() {
    mkdir "$WORK/watched"
    spec filed true job.type=batch >"$WORK/watched/filed.hcl"
    "$JOBFS" validate "$SOURCE/examples/web.nomad.hcl"
    daemon_restart --watch "$WORK/watched"
    helpers_work web
    put web/count 2
    settle web
    eventually runs web 2
    touch web/paused
    await web paused
    await filed complete
}

prefix_fill() {
    mkdir -p "$WORK"/prefix/{bin,libexec/jobfs}
    cp "$JOBFS" "$WORK/prefix/bin/"
    cp "$JOBFS_BUILD"/jobfs-{shim,aide,docker,watch} "$WORK/prefix/libexec/jobfs/"
}

test_helpers_are_found_through_a_link_and_after_an_upgrade() {
    local pid
    prefix_fill
    ln -s prefix/bin/jobfs "$WORK/link"
    JOBFS=$WORK/link daemon_restart
    helpers_work before
    pid=$(task_pid before main.0)
    prints "$WORK/prefix/libexec/jobfs/jobfs-shim" readlink "/proc/$(parent_pid "$pid")/exe"

    mv "$WORK/prefix" "$WORK/old"
    prefix_fill
    rm -r "$WORK/old"
    helpers_work after
    JOBFS=$WORK/link daemon_restart
    prints "$pid" task_pid before main.0

    daemon_stop
    rm "$WORK/prefix/libexec/jobfs/jobfs-shim"
    JOBFS=$WORK/link start_is_refused "jobfs-shim, which belongs .* $WORK/prefix/libexec/jobfs"
}

test_flags_override_the_settings() {
    mkdir -p "$WORK/etc/jobs"
    spec filed idle >"$WORK/etc/jobs/filed.hcl"
    cat >"$WORK/etc/jobfs.hcl" <<END
state_dir    = "../state"
watch        = "jobs"
datacenter   = "file"
node_class   = "file"
stop_on_exit = true
etcd         = []
meta {
  rack = "file"
  row  = 7
}
END
    daemon_restart --node-class flag --config "$WORK/etc/jobfs.hcl" --meta rack=flag --stop-on-exit=false
    prints '["file","flag","flag","7"]' jq -c '[.datacenter, .class, .meta.rack, .meta.row]' \
        ../nodes/*/status.json
    await filed healthy
    "$JOBFS" backup "$WORK/backup" --config "$WORK/etc/jobfs.hcl"
    daemon_stop
    runs filed 1

    echo '{"state_dir": "restored"}' >"$WORK/other.json"
    "$JOBFS" restore "$WORK/backup" --config "$WORK/other.json"
    prints filed sqlite3 "$WORK/restored/jobfs.db" 'SELECT name FROM jobs'
}

# faults TEXT: what is said of these settings.
faults() (
    cd "$WORK" || exit
    printf '%s\n' "$1" >f
    "$JOBFS" mount second --config f --cpu 1 2>&1 && exit 1
    (($? == 2))
)

test_every_fault_in_the_settings_has_its_place() {
    prints 'f:1:1: unknown setting `state-dir`; did you mean `state_dir`?
f:2:7: cpu takes a whole number of MHz from 1 to 1000000000, not `0`
f:3:12: no_tasks takes true or false, not a string
f:4:1: cpu is set twice
f:5:9: only a shell knows `~`; write the path out
f:6:21: preempt takes strings in its list, not a number
f:7:1: unknown setting `config`; see man jobfs.hcl' faults 'state-dir = "s"
cpu = 0
no_tasks = "yes"
cpu = 2
watch = "~/jobs"
preempt = ["batch", 1]
config = "f"'
    mentions <(faults 'group: ops') '^f:1:6: this looks like YAML'
    mentions <(faults 'host_volume = { a = "b" }') '^f:1:21: host_volume takes .*absolute path'
    mentions <(faults 'etcd = ["http://a/b"]') '^f:1:8: etcd takes URLs'
    mentions <(faults 'no_tasks = true') 'needs --etcd URL \(counting the settings in f\)'
    test ! -e "$WORK/second"
}

# listen ADDRESS: saves one message, and whether the mount answered when it came.
listen() {
    rm -f "$WORK"/{bound,heard}
    python3 - "$1" "$WORK" <<'END' &
import os, socket, sys
address, work = sys.argv[1:]
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind("\0" + address[1:] if address[0] == "@" else address)
open(work + "/bound", "w").close()
message = listener.recv(4096).decode()
with open(work + "/heard", "w") as heard:
    heard.write(f"{message}mounted={os.path.isdir(work + '/mount/jobs')}\n")
END
    eventually test -e "$WORK/bound"
}

test_the_service_manager_hears_once_the_mount_answers() {
    local address
    for address in "$WORK/notify" "@$WORK"; do
        daemon_stop
        listen "$address"
        NOTIFY_SOCKET=$address daemon_start
        eventually mentions "$WORK/heard" '^READY=1$' "^STATUS=ready at $MOUNT," '^mounted=True$'
    done
}

# unit_start: jobfs-tasks in a group of its own, as systemd would start it, and then the daemon.
unit_start() {
    local parent=tasks.service
    [[ $(cgroups_version) == 1 ]] || parent=$CGROUPS/$parent
    listen "@$WORK"
    (
        while read -r folder; do
            mkdir -p "$folder/tasks.service"
            echo 0 >"$folder/tasks.service/cgroup.procs"
        done <<<"$CGROUPS"
        NOTIFY_SOCKET=@$WORK exec "$JOBFS_BUILD/jobfs-tasks" tasks.service
    ) &
    unit=$!
    eventually mentions "$WORK/heard" '^READY=1$'
    daemon_start --cgroup-parent "$parent"
}

test_stopping_the_unit_of_the_tasks_stops_each_in_its_own_way() {
    local unit folder pid
    needs_cgroups
    daemon_stop
    unit_start
    deploy polite 'trap "note bye; exit" USR1; note up; while :; do sleep 0.1; done' \
        task.kill_signal=SIGUSR1 restart.attempts=0 reschedule.attempts=0 reschedule.unlimited=false
    deploy deaf 'trap "" INT TERM; note up; idle' task.kill_timeout=300ms
    eventually noted 2 up
    pid=$(task_pid polite main.0)
    mentions "/proc/$(parent_pid "$pid")/cgroup" '/tasks.service/jobfs.shims$'
    mentions "/proc/$pid/cgroup" '/tasks.service/jobfs\.[0-9a-f]{8}\.'

    daemon_stop
    kill -TERM "$unit"
    wait "$unit"
    prints '' state_pids
    noted 1 bye

    unit_start
    eventually noted 4 up
    mentions polite/allocs/main.0/events 'without using a restart'
    mentions deaf/allocs/main.0/events 'SIGKILL after its kill_timeout'
    jobs_remove
    eventually prints '' state_pids
    daemon_stop
    kill -TERM "$unit"
    wait "$unit"
    while read -r folder; do
        rmdir "$folder"/tasks.service{/jobfs.shims,}
    done <<<"$CGROUPS"
}
