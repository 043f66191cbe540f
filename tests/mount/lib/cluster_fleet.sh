# shellcheck shell=bash
# tests/mount/lib/cluster_fleet.sh: a cluster of full size, for the topics that source this file.

# shellcheck source=tests/mount/scheduling.sh
. "$SOURCE/tests/mount/scheduling.sh"

readonly NODES=(n1 n2 n3 n4)
readonly FLEET=("${NODES[@]}" admin)

# fleet_start [NODE_FLAG...]: three members, four nodes and an admin host, which the case then uses.
# n1 leads. The hosts name the members in different orders, so that each member has clients.
fleet_start() {
    local host
    etcd_launch 3
    for host in "${FLEET[@]}"; do machine_make "$host"; done
    etcd_is_up
    host_start n1 "$@"
    eventually on n1 prints n1 leader
    host_launch n2 --etcd "$(etcd_urls etcd2 etcd3 etcd1)" "$@"
    host_launch n3 --etcd "$(etcd_urls etcd3 etcd1 etcd2)" "$@"
    host_launch n4 --etcd "$(etcd_urls etcd2 etcd1 etcd3)" "$@"
    host_launch admin --etcd "$(etcd_urls etcd3 etcd2 etcd1)" --no-tasks
    for host in "${FLEET[@]}"; do host_is_up "$host"; done
    use admin
    for host in "${NODES[@]}"; do eventually node_is "$host" ready; done
}

# everywhere CHECK...: waits until it holds on each mount.
everywhere() {
    local host
    for host in "${FLEET[@]}"; do
        eventually on "$host" "$@"
    done
}

# job_places JOB: "PID HOST" for each of its processes, as the kernel tells it.
job_places() {
    local pid
    for pid in $(job_pids "$1"); do
        echo "$pid $(nsenter --target "$pid" --uts hostname)"
    done
}

# whereabouts JOB: those hosts, sorted, on one line.
whereabouts() {
    job_places "$1" | cut -d ' ' -f 2 | sort | paste -s -d ' '
}
