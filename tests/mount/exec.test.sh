# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# The driver exec. The case's folder is a volume, through which tasks find their scripts and $OUT.

# volume NAME DESTINATION [READ_ONLY]: adds to $EXEC.
volume() {
    local block="group+=volume \"$1\" {
            type   = \"host\"
            source = \"$1\"
        }"
    [[ ${EXEC[*]} == *"$block"* ]] || EXEC+=("$block")
    EXEC+=("task+=volume_mount {
            volume      = \"$1\"
            destination = \"$2\"
            read_only   = ${3:-false}
        }")
}

# Sets $EXEC to the settings of such a task, and $VOLUMES to the daemon's flags.
exec_prepare() {
    needs_namespace
    mkdir -m 777 "$WORK/data"
    VOLUMES=(--host-volume "work=$WORK" --host-volume "data=$WORK/data")
    daemon_restart "${VOLUMES[@]}"
    EXEC=(task.driver=exec)
    volume work "$WORK"
}

task_folder() {
    echo "$STATE/allocs/$(alloc_id "$1" main.0)/work/app"
}

# shares JOB KIND: its task is in the case's namespace of that kind.
shares() {
    prints "$(readlink "/proc/self/ns/$2")" readlink "/proc/$(task_pid "$1" main.0)/ns/$2"
}

test_a_task_sees_the_system_read_only_and_nothing_else_of_the_host() {
    exec_prepare
    mount --make-rshared /
    mount -t tmpfs inner /usr/local
    local mounts kind
    mounts=$(cat /proc/self/mountinfo)
    deploy web 'set -e
        touch /own /local/a /secrets/a /tmp/a /alloc/data/a /dev/shm/a; head -c 1 /dev/urandom >/dev/null
        echo "$(id -un) $HOME $TMPDIR $NOMAD_TASK_DIR $NOMAD_ALLOC_DIR" >/dev/stdout
        ls / | grep -vxE "bin|sbin|lib.*|tmp|$(echo "$OUT" | cut -d / -f 2)" | xargs
        ls /dev | xargs; echo $(cat /proc/1/comm /proc/2/comm)
        cd "$OUT/.."; [ ! -e mount/jobs ]; [ -e state/allocs ]; [ ! -e "state/allocs/$NOMAD_ALLOC_ID" ]
        note ready; idle' "${EXEC[@]}"
    eventually noted 1 ready
    eventually holds web/allocs/main.0/stdout "nobody / /tmp /local /alloc
alloc dev etc local own proc secrets usr
fd full null ptmx pts random shm stderr stdin stdout tty urandom zero
jobfs-keeper sh"
    ls "$(task_folder web)"/{own,{local,secrets,tmp,../alloc/data}/a} >/dev/null

    local pid
    pid=$(task_pid web main.0)
    prints "$pid" job_pids web
    mentions "/proc/$pid/mountinfo" ' /'{usr,usr/local,etc}' ro,nosuid' ' / rw,nosuid,nodev'
    not mentions "/proc/$pid/mounts" fuse
    for kind in mnt pid ipc; do
        not shares web $kind
    done
    holds /proc/self/mountinfo "$mounts"

    cd "$WORK" || return
    fusermount3 -u "$MOUNT"
    daemon_exits 0
}

test_no_user_has_privileges_and_namespaces_are_shared_on_request() {
    exec_prepare
    mkdir owned
    chown daemon owned
    deploy owned '' task.driver=exec config.command=sleep 'config.args=["600"]'
    deploy roots idle "${EXEC[@]}" config.pid_mode=host task.user=root
    deploy talker idle "${EXEC[@]}" config.ipc_mode=host
    mentions "/proc/$(task_pid owned main.0)/status" "^Uid:.$(id -u daemon)\b" 'NoNewPrivs:.1'
    mentions "/proc/$(task_pid roots main.0)/status" '^Uid:.0\b' 'NoNewPrivs:.1'
    not grep -E '^Cap.*:.0*[1-9a-f]' "/proc/$(task_pid owned main.0)/status" \
        "/proc/$(task_pid roots main.0)/status"
    mentions "/proc/$(task_pid roots main.0)/mounts" ' /proc proc ro'
    shares talker ipc
    not shares talker pid
    shares roots pid
    not shares roots ipc
}

test_the_main_process_behaves_as_under_raw_exec() {
    exec_prepare
    deploy web 'case $1 in orphan)
            trap "note asked; exit" TERM
            while true; do echo tick >>"$OUT/ticks"; sleep 0.05; done
        esac
        [ ! -e "$OUT/gate.exit" ] || { rm "$OUT/gate.exit"; exit 42; }
        (setsid sh "$0" orphan &); (true &); idle' \
        "${EXEC[@]}" restart.attempts=9 task.kill_signal=SIGTERM job.on_pause=freeze
    local pid keeper
    pid=$(task_pid web main.0)
    keeper=$(pgrep -P "$(parent_pid "$pid")" jobfs-keeper)
    eventually test -s "$OUT/ticks"
    eventually prints_lines 1 pgrep -P "$keeper" # The orphan that lives, and no zombie.

    daemon_kill
    daemon_start "${VOLUMES[@]}"
    prints "$pid" task_pid web main.0
    put web/paused why
    timeout "$PATIENCE_S" cat web/deployment/wait.paused >/dev/null
    throughout 200 prints "$(wc -l <"$OUT/ticks")" grep -c . "$OUT/ticks"
    rm web/paused
    eventually not prints "$(wc -l <"$OUT/ticks")" grep -c . "$OUT/ticks"

    open_gate exit
    put web/allocs/main.0/ctl 'signal SIGUSR1'
    eventually mentions web/allocs/main.0/events SIGUSR1.*restart 'code 42' 'attempt 3'
    noted 1 asked

    local pids
    eventually prints_lines 1 pgrep -f ' orphan$'
    pids="$(task_pid web main.0) $(pgrep -f ' orphan$') $(pgrep jobfs-keeper)"
    daemon_stop
    kill -KILL "$(parent_pid "${pids%% *}")"
    for pid in $pids; do
        eventually not is_alive "$pid"
    done
}

# check_block NAME TIMEOUT SCRIPT
check_block() {
    echo "check {
        name     = \"$1\"
        type     = \"script\"
        command  = \"/bin/sh\"
        args     = [\"$(script_file "$3")\"]
        interval = \"1s\"
        timeout  = \"$2\"
    }"
}

# script_runs_as_its_task SETTING...: one check passes only if it sees what the task saw. The other
# times out, and its orphan must go while the task's stays.
script_runs_as_its_task() {
    local identity='identity() {
        id; pwd; echo "$NOMAD_TASK_DIR"; grep -E "^(Cap|NoNewPrivs)" /proc/self/status
        readlink /proc/self/ns/mnt /proc/self/ns/pid /proc/self/ns/ipc; cat /proc/self/cgroup
    }' pid
    local hang='[ ! -e "$OUT/gate.hang" ] || { (setsid sleep 601 &); note hung; idle; }'
    deploy web "$identity; identity >local/identity; (sleep 602 &); idle" "$@" "task+=service {
        name = \"web\"
        $(check_block same 20s "$identity; identity | cmp - local/identity")
        $(check_block hang 1s "$hang")
    }"
    pid=$(task_pid web main.0)
    open_gate hang
    eventually mentions "$OUT/notes" hung
    rm "$OUT/gate.hang"
    eventually runs web 2
    prints "$pid" task_pid web main.0
}

test_a_script_runs_as_its_raw_exec_task_and_leaves_nothing() {
    needs_namespace
    script_runs_as_its_task task.user=daemon
}

test_a_script_runs_as_its_exec_task_and_leaves_nothing() {
    exec_prepare
    script_runs_as_its_task "${EXEC[@]}"
}

test_volumes_and_the_tasks_own_files_appear_where_they_belong() {
    exec_prepare
    echo kept >"$WORK/data/old"
    volume data '${NOMAD_TASK_DIR}/data'
    volume data srv/copy true
    volume data /usr/share/jobfs-test/data true
    deploy web 'cat /srv/copy/old /usr/share/jobfs-test/data/old /top.conf /etc/jobfs-test.conf
        grep -c ^root: /etc/passwd; echo new >/local/data/new; touch /srv/copy/no || note done; idle' \
        "${EXEC[@]}" 'task+=template {
            data        = "top\n"
            destination = "top.conf"
            uid         = 1234
            gid         = 55
        }' 'task+=template {
            data        = "etc\n"
            destination = "etc/jobfs-test.conf"
        }'
    eventually noted 1 'done'
    eventually holds web/allocs/main.0/stdout $'kept\nkept\ntop\netc\n1'
    mentions web/allocs/main.0/stderr 'Read-only file system'
    holds "$WORK/data/new" new
    prints '1234 55 644' stat -c '%u %g %a' "$(task_folder web)/top.conf"
    test ! -e /usr/share/jobfs-test
}

test_the_keeper_is_no_leftover() {
    exec_prepare
    deploy tidy 'echo hi' "${EXEC[@]}" job.type=batch group.count=6
    deploy messy 'sleep 600 &' "${EXEC[@]}" job.type=batch
    health_is tidy complete
    not grep 'left processes' tidy/allocs/main.*/events
    mentions messy/allocs/main.0/events 'left processes'
}

test_a_link_left_by_an_attempt_redirects_nothing() {
    exec_prepare
    mkdir -m 777 "$WORK/elsewhere"
    volume data /srv/data
    deploy web idle "${EXEC[@]}"
    local folder
    folder=$(task_folder web)

    mv "$folder/usr" "$folder/usr.old"
    ln -s "$WORK/elsewhere" "$folder/usr"
    put web/allocs/main.0/ctl restart
    eventually mentions web/allocs/main.0/events 'started.*attempt 2'
    test -d "$folder/usr" -a ! -L "$folder/usr"

    mv "$folder/srv" "$folder/srv.old"
    ln -s "$WORK/elsewhere" "$folder/srv"
    put web/allocs/main.0/ctl restart
    eventually mentions web/allocs/main.0/events 'its volume: a symbolic link is in the way'
    mentions web/allocs/main.0/stderr /srv/data
    prints '' ls -A "$WORK/elsewhere"
}
