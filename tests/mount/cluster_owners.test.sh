# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Hosts that give a name different uids, give a uid different names, or lack a name. The mounts are
# open to the group of `nobody`.

readonly WHOAMI='note "$(id -un) $(id -u) $(uname -n)"; idle'

# site_start HOST NAME:UID... [-- FLAG...]
site_start() {
    local host=$1 users=()
    while shift && [[ ${1:---} != -- ]]; do
        users+=("$1")
    done
    host_users "$host" "${users[@]}"
    host_start "$host" --group "$(id -g nobody)" "${@:2}"
}

# by UID COMMAND...: a program, as a member of the mount's group.
by() {
    setpriv --reuid "$1" --regid "$1" --groups "$(id -g nobody)" "${@:2}"
}

# user_add HOST NAME UID
user_add() {
    echo "$2:x:$3:" >>"$WORK/machines/$1/group"
    echo "$2:x:$3:$3::/:/bin/sh" >>"$WORK/machines/$1/passwd"
}

# user_appear HOST NAME UID: as in a directory service, with no file event to tell of it.
user_appear() {
    { cat "$WORK/machines/$1/passwd" && echo "$2:x:$3:$3::/:/bin/sh"; } >"$WORK/passwd"
    nsenter --mount --target "$(host_pid "$1")" mount --bind "$WORK/passwd" /etc/passwd
}

# user_delete HOST NAME: in place, since the file is mounted.
user_delete() {
    put "$WORK/machines/$1/passwd" "$(grep -v "^$2:" "$WORK/machines/$1/passwd")"
}

# owned FILE UID:GID
owned() {
    prints "$2" stat -c %u:%g "$1"
}

has_stand_in() {
    (($(stat -c %u "$1") >= 4200000000))
}

test_rights_and_tasks_follow_the_name() {
    etcd_start
    site_start lead carl:5001 -- --no-tasks
    site_start n1 alice:5001 bob:5002
    site_start n2 alice:5002 bob:5001
    use n1
    spec web "$WHOAMI" job.type=system >"$WORK/web.hcl"
    by 5001 mkdir web
    by 5001 cp "$WORK/web.hcl" web/spec
    settle web
    eventually noted 2 '^alice (5001 n1|5002 n2)$'
    not mentions web/events blocked
    by 5001 sh -c 'echo hunter2 >web/secrets/key'

    use n2
    eventually owned web/secrets/key 5002:5002
    prints hunter2 by 5002 cat web/secrets/key
    refused EACCES by 5001 cat web/secrets/key
    refused EACCES by 5001 cp "$WORK/web.hcl" web/spec
    chown 5001:5001 web/count
    mentions web/events 'root set the count of main to mode 0644, owner bob:bob'

    # The leader has neither of them, and its uid 5001 is somebody else.
    use lead
    eventually mentions web/events 'owner bob:bob'
    has_stand_in web
    has_stand_in web/count
    not prints "$(stat -c %u web)" stat -c %u web/count
    refused EACCES by 5001 touch web/paused
    refused EACCES by 5001 sh -c 'echo 0 >web/count'
    chmod 664 web/spec

    use n1
    eventually prints 664 stat -c %a web/spec
    owned web 5001:5001
    owned web/spec 5001:5001
    owned web/count 5002:5002
    refused EACCES by 5002 touch web/paused
    by 5002 sh -c 'echo 0 >web/count'
    eventually on lead mentions web/events 'alice registered version 0' 'bob scaled'
}

test_a_node_is_ruled_out_until_it_has_the_user() {
    etcd_start
    site_start admin alice:5001 -- --no-tasks
    site_start n1 bob:5001
    site_start n2
    use admin
    mkdir web nameless
    chown 5001 web
    spec web "$WHOAMI" >web/draft
    eventually mentions web/plan 'would be blocked: the missing user alice rules out 2 nodes'
    submit web "$WHOAMI"
    await web blocked
    mentions web/deployment/status 'the missing user alice rules out 2 nodes'
    user_add n2 alice 5003
    eventually noted 1 '^alice 5003 n2$'
    eventually on n2 owned web 5003:0

    submit roots "$WHOAMI" task.user=carl
    eventually mentions roots/deployment/status 'the missing user of task app rules out 2 nodes'
    user_appear n1 carl 5004
    eventually noted 1 '^carl 5004 n1$'

    # Here 5003 is nobody, and on n2 it is alice.
    chown 5003 nameless
    submit nameless 'note "nameless $(id -u) $(uname -n)"; idle' job.type=system
    settle nameless
    eventually prints 'nameless 5003 n1' notes nameless
    host_runs n2 nameless 0
    on n2 has_stand_in nameless
}

test_a_uid_that_goes_to_somebody_else_takes_nothing_along() {
    local pid
    etcd_start
    site_start n1 alice:5001
    use n1
    mkdir -m 700 web
    chown 5001 web
    deploy web "$WHOAMI" job.type=system
    pid=$(job_pids web)

    user_delete n1 alice
    user_add n1 bob 5001
    eventually has_stand_in web
    refused EACCES by 5001 ls web
    health_is web healthy
    prints "$pid" job_pids web

    kill "$pid"
    eventually mentions web/events "the job's owner does not exist on this node"
    noted 1 .

    user_add n1 alice 5002
    eventually owned web 5002:0
    submit web "$WHOAMI" job.type=system env.RELEASE=2
    eventually noted 1 '^alice 5002 n1$'
}

# users_stall HOST: its look-ups hang until $staller is killed, as a lease holds up each open.
users_stall() {
    python3 -c 'import fcntl, os, signal, sys
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open(sys.argv[1], os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print("stalled", flush=True)
signal.pause()' "$WORK/machines/$1/passwd" >>"$OUT/notes" &
    staller=$!
    eventually noted 1 stalled
}

test_a_directory_that_hangs_does_not_hang_the_daemon() {
    etcd_start
    site_start admin alice:5001 -- --no-tasks
    site_start n1 alice:5002 carl:5003
    users_stall n1
    use admin
    mkdir web
    chown 5001 web
    submit web "$WHOAMI"
    submit roots "$WHOAMI" task.user=carl
    eventually mentions web/deployment/status 'the missing user alice rules out 1 node'
    eventually mentions roots/deployment/status 'the missing user of task app rules out 1 node'
    on n1 has_stand_in web

    kill "$staller"
    eventually noted 2 '^(alice 5002|carl 5003) n1$'
    eventually on n1 owned web 5002:0
}

test_a_name_that_cannot_be_looked_up_is_not_recorded_as_a_number() {
    local inside
    etcd_start
    site_start n1 alice:5001
    use n1
    mkdir web
    inside=(nsenter --mount --target "$(host_pid n1)")
    # A socket cannot be opened, and no other source may then say that there is no such user.
    python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' "$WORK/broken"
    printf '%s: files\n' passwd group >"$WORK/nsswitch.conf"
    "${inside[@]}" mount --bind "$WORK/nsswitch.conf" /etc/nsswitch.conf
    "${inside[@]}" mount --bind "$WORK/broken" /etc/passwd
    refused EIO chown 5001 web
    mentions web/error 'cannot look up the name of the user 5001'
    refused EIO by 5001 mkdir own
    owned web 0:0

    "${inside[@]}" umount /etc/passwd
    eventually chown 5001 web
    mentions web/events 'owner alice:'
}

# play HOST: with that host's users, on its mount.
play() {
    local folder=$WORK/machines/$1
    HOME=$WORK LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 ANSIBLE_REMOTE_TMP=$WORK/ansible \
        ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 unshare --mount sh -ec '
        mount --bind "$0/passwd" /etc/passwd; mount --bind "$0/group" /etc/group; exec "$@"' "$folder" \
        ansible-playbook -i localhost, -c local -e "jobs=$folder/mount/jobs" "$WORK/site.yml" 2>&1 |
        cat >"$OUT/notes"
}

test_ansible_changes_nothing_on_another_mount() {
    etcd_start
    site_start a1 alice:5001 bob:5002 -- --no-tasks
    site_start a2 alice:5002 bob:5001 -- --no-tasks
    spec web idle >"$WORK/web.hcl"
    cat >"$WORK/site.yml" <<END
- hosts: all
  gather_facts: false
  tasks:
  - file: {path: "{{ jobs }}/web", state: directory, owner: alice, group: bob}
  - copy: {src: $WORK/web.hcl, dest: "{{ jobs }}/web/spec", owner: alice, group: bob, mode: "0640"}
END
    play a1
    mentions "$OUT/notes" 'changed=2 .* failed=0'
    eventually on a2 owned web/spec 5002:5001
    play a2
    mentions "$OUT/notes" 'changed=0 .* failed=0'
}

test_a_daemon_that_is_not_root_runs_only_its_users_jobs() {
    needs_mtab
    etcd_start
    site_start admin alice:5001 -- --no-tasks
    jobfs_as 5002
    machine_make n1
    install -d -o 5002 "$(host_state n1)" "$(host_mount n1)"
    chown 5002 "$WORK/tls/n1.key"
    JOBFS=$WORK/bin/as-5002 CGROUPS='' site_start n1 alice:5002

    use admin
    submit roots "$WHOAMI"
    eventually mentions roots/deployment/status "only its own user's jobs rules out 1 node"
    mkdir web
    chown 5001 web
    deploy web "$WHOAMI"
    eventually prints 'alice 5002 n1' notes
}
