# shellcheck shell=bash disable=SC2016 # Inner shells expand their own commands.
# poll() and inotify on generated files.

# listen NAME PATH [PREFIX...]: `inotifywait -m`, whose lines go to a file of that name.
listen() {
    "${@:3}" inotifywait -m -e modify,attrib --format '%e %f' "$2" >"$WORK/$1" 2>"$WORK/$1.log" &
    eventually mentions "$WORK/$1.log" established
}

# heard NAME N: at least so many events.
heard() {
    (($(wc -l <"$WORK/$1") >= $2))
}

# hears NAME COMMAND...
hears() {
    local before
    before=$(wc -l <"$WORK/$1")
    "${@:2}"
    eventually heard "$1" $((before + 1))
}

bell_pid() {
    pgrep -P "$(daemon_pid)" -f 'jobfs-watch ring'
}

test_poll_wakes_and_shells_still_read() {
    deploy web 'gate speak; echo spoken; idle'
    timeout 60 python3 "$SOURCE/tests/mount/lib/pollers.py"
    local shell file text
    for shell in bash dash 'busybox sh'; do
        for file in web/version web/error ../allocs/"$(alloc_id web main.0)"/stdout; do
            text=$(cat "$file")
            # shellcheck disable=SC2086 # One of them is two words.
            prints "$text" timeout 20 $shell -c \
                'while read -r line; do echo "$line"; done; read -r line; read -r line; true' <"$file"
        done
    done
}

test_inotify_hears_of_real_changes_alone() {
    local service='group+=network {
        port "http" {}
    }
    service {
        name = "site"
        port = "http"
    }'
    deploy web 'gate speak; echo spoken; idle' "$service"
    mkdir other
    listen revision other/revision
    listen folder other
    listen version web/version
    listen status web/status
    listen summary ../summary
    listen service ../services/site
    listen services ../services
    listen log web/allocs/main.0/stdout
    hears log open_gate speak

    # Each reader that holds on to a text of another size moves the name on to another inode.
    local round held
    for round in 1 22 333; do
        exec {held}<web/status
        hears status put web/paused "$round"
        exec {held}<&-
    done
    rm web/paused
    await web healthy
    hears service put web/count 2
    await web healthy
    heard summary 1

    holds "$WORK/revision" ''
    holds "$WORK/folder" ''
    for round in 1 2 3; do
        hears revision put other/count $round
    done
    eventually mentions "$WORK/folder" '^MODIFY revision' '^MODIFY events' '^MODIFY status.json'
    not grep -E 'ATTRIB|version|error' "$WORK/folder"
    throughout 200 prints_lines 3 cat "$WORK/revision"
    prints_lines 4 cat other/events
    holds "$WORK/version" ''

    hears services rmdir web
    mentions "$WORK/services" '^MODIFY site$'
}

test_a_watch_outlasts_the_beginning_of_a_stream() {
    deploy web 'gate flood; seq 600000; gate again; echo again; idle' logs.max_files=1 \
        logs.max_file_size=1
    local log=web/allocs/main.0/stdout
    listen log $log
    hears log open_gate flood
    eventually prints 600000 tail -n 1 $log
    not prints 1 head -n 1 $log
    # The events of the flood are over once one for something later has come.
    listen revision web/revision
    hears revision put web/count 2
    hears log open_gate again
}

test_nothing_is_raised_unless_somebody_listens() {
    mkdir web
    local count
    for count in 1 2 3; do
        cat ../summary web/status >/dev/null
        echo $count >web/count
    done
    not bell_pid

    # A watch that has outlived the thread that added it.
    python3 -c 'import ctypes, os, sys
libc = ctypes.CDLL(None)
fd = libc.inotify_init()
libc.inotify_add_watch(fd, b"web/revision", 2)
if os.fork() == 0:
    os.read(fd, 4096)
    open(sys.argv[1], "w")
os._exit(0)' "$WORK/woken"
    echo 4 >web/count
    eventually test -e "$WORK/woken"
    eventually is_dismissed
}

is_dismissed() {
    echo $RANDOM >web/paused
    not bell_pid
}

storm() {
    cd "$WORK" || return
    listen top "$MOUNT"
    listen job "$MOUNT/jobs/web"
    (while echo $RANDOM >"$MOUNT/jobs/web/paused"; do :; done) 2>/dev/null &
    eventually heard job 20
    bell=$(bell_pid)
}

test_the_daemon_ends_in_a_storm() {
    local bell
    mkdir web
    storm
    kill -STOP "$bell"
    daemon_stop
    eventually not is_alive "$bell"

    daemon_start
    storm
    daemon_kill
    eventually not is_alive "$bell"

    daemon_start
    storm
    fusermount3 -uz "$MOUNT"
    daemon_exits 0
    eventually not is_alive "$bell"
}

test_a_daemon_that_is_not_root_notifies_and_watches() {
    needs_namespace
    daemon_stop
    mkdir "$WORK/folder"
    jobfs_as daemon
    rm -r "$STATE"
    install -d -o daemon "$STATE" "$MOUNT"
    JOBFS=$WORK/bin/as-daemon CGROUPS='' daemon_start --group "$(id -gn nobody)" --watch "$WORK/folder"

    as daemon mkdir own
    as nobody mkdir members
    listen own own/status as daemon
    listen members members/status as nobody
    listen directory members as nobody
    hears own as daemon touch own/paused
    hears members as nobody touch members/paused
    eventually mentions "$WORK/directory" '^MODIFY status$'
    prints nobody stat -c %U members/status

    spec web idle group.count=0 >"$WORK/folder/web.hcl"
    eventually test -s web/spec
    daemon_kill
    fusermount3 -uz "$MOUNT"
    umount /dev/fuse /etc/fuse.conf
    rm -r "$STATE"
}
