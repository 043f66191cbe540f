# shellcheck shell=bash
# shellcheck disable=SC2016 # A command is named as the page spells it.
# The transcripts that need etcd and several hosts.

# shellcheck source=tests/docs/lib.sh
. "$SOURCE/tests/docs/lib.sh"

# credentials HOST: puts its certificates where its daemon starts, and goes there.
credentials() {
    machine_make "$1"
    cd "$WORK/machines/$1" || return
    cp "$WORK"/tls/{ca.crt,"$1".crt,"$1".key} .
}

# tls_flags HOST
tls_flags() {
    TLS=$(store_flags "$1" | tail -n +3)
    export TLS
}

test_many_hosts() {
    etcd_start
    ETCD=$(etcd_urls)
    export ETCD
    cp "$SOURCE/examples/web.nomad.hcl" .
    stands_for 'ls nodes' 'ls -C nodes' # As on a terminal.
    before 'jobfs mount /run/jobfs --etcd $ETCD $TLS --listen' tls_flags node1
    before 'jobfs mount /run/jobfs --etcd $ETCD $TLS --no-tasks' tls_flags admin
    before 'jobfs mount /run/jobfs --etcd $ETCD $TLS --no-tasks' eventually on node1 leader
    before ls host_start node2 --listen 0.0.0.0:4650
    before ls eventually on admin node_is node2 ready
    before tail eventually on admin mentions web/allocs/web.0/stdout serves
    transcript docs/cluster.md#many-hosts
}

test_logs_on_other_nodes() {
    etcd_start
    ETCD=$(etcd_urls)
    host_start admin --no-tasks
    on admin submit web 'echo listening; idle'
    credentials n1
    before tail eventually on admin holds web/allocs/main.0/stdout listening
    transcript docs/tasks.md#on-other-nodes
}

# The real one cannot replace a host's /etc/passwd, which is a mount here.
useradd() {
    echo "$1:x:61002:61002::/:/bin/sh" >>"$WORK/machines/$HOST/passwd"
}

test_a_missing_user() {
    etcd_start
    host_users admin alice:61001
    host_users n1
    host_start admin --no-tasks
    hosts_start n1 n2
    use admin
    eventually node_is n1 ready
    eventually node_is n2 ready
    mkdir web
    stands_for 'chown alice' 'chown 61001' # The case's own shell has no such user.
    stands_for web.hcl "$WORK/web.hcl"
    spec web idle >"$WORK/web.hcl"
    before head eventually mentions web/deployment/status 'rules out 2'
    transcript docs/permissions.md#in-a-cluster
    await web healthy
}

test_moving_in_and_out() {
    local daemon pid
    etcd_start
    ETCD=$(etcd_urls)
    HOST=web1
    host_start_alone web1
    use web1
    deploy web idle
    submit report idle job.type=batch
    submit agent idle job.type=system
    eventually task_pid report main.0
    pid=$(task_pid report main.0)
    daemon=$(host_pid web1)
    export daemon
    credentials web1
    tls_flags web1
    before 'jobfs backup' host_has_stopped web1
    transcript docs/backup.md#moving-one-host-into-a-cluster
    eventually on web1 mentions report/deployment/status '1 running'
    prints "$pid" task_pid report main.0

    host_start web2
    eventually on web1 mentions agent/deployment/status '2 of 2 healthy'
    before rm host_stop web1
    before rm host_stop web2
    transcript docs/backup.md#moving-a-cluster-to-one-host
    host_start_alone web1
    prints "$pid" task_pid report main.0
}

# The rest of that page is in nomad.test.sh.
test_nomad_servers() {
    etcd_start
    hosts_start n1 n2
    use n1
    eventually node_is n2 ready
    eventually leader
    counterpart 'server members' 1
    shows '^n1$' '^n2$'
    counterpart 'server members' 2
    shows '^n[12]$'
    counterpart 'server join' 1
    shows started
    host_stop n2
    use n1
    eventually node_is n2 down
    N=nodes/n2 counterpart 'system gc' 1
    prints n1 ls nodes
}
