# shellcheck shell=bash
# tests/mount/lib/cluster_etcd.sh: the etcd of cluster.sh.
#
#     etcd_start [1|3] [FLAG...]   members that demand a client certificate; waits for a leader
#     etcd_start_plain [1|3] [FLAG...]    the same on http
#     etcd_launch, etcd_is_up      the halves of etcd_start, to do something else in between
#     etcd_kill, etcd_freeze, etcd_thaw [MEMBER...]     all, if none is named
#     etcd_revive                  starts those that are dead, on their data; waits for a leader
#     etcd_leader                  prints its name, and fails while there is none
#     etcd_urls [MEMBER...]        as --etcd takes them
#     etcd_ctl ARGUMENT...         etcdctl, on the members that run
#     etcd_curl MEMBER PATH [CURL_ARGUMENT...]          as for /metrics
#     etcd_revision, etcd_compact

etcd_members() {
    cat "$WORK/etcd/members" 2>/dev/null || true
}

etcd_is_plain() {
    [[ -e $WORK/etcd.plain ]]
}

etcd_urls() {
    local member members=$* scheme=https urls=
    ! etcd_is_plain || scheme=http
    for member in ${members:-$(etcd_members)}; do
        urls+=,$scheme://$(<"$WORK/machines/$member/ip"):2379
    done
    echo "${urls#,}"
}

etcd_launch() {
    local member peers=
    mkdir "$WORK/etcd"
    # A stall of a shared disk would cost the leases. Unlike tmpfs, ramfs cannot preallocate, which
    # spares each member 128 MB and half a second.
    mount -t ramfs -o mode=700 etcd "$WORK/etcd"
    seq -f etcd%g "${1:-1}" >"$WORK/etcd/members"
    for member in $(etcd_members); do
        machine_make "$member"
        peers+=,$member=http://$(host_ip "$member"):2380
    done
    printf '%s\0' --initial-cluster "${peers#,}" "${@:2}" >"$WORK/etcd/flags"
    for member in $(etcd_members); do
        etcd_spawn "$member"
    done
}

# With --pre-vote, a member that returns from a partition does not depose the leader.
etcd_spawn() {
    local flags url peer
    url=$(etcd_urls "$1")
    peer=http://$(host_ip "$1"):2380
    mapfile -d '' flags <"$WORK/etcd/flags"
    etcd_is_plain || flags+=(--client-cert-auth --trusted-ca-file "$WORK/tls/ca.crt"
        --cert-file "$WORK/tls/$1.crt" --key-file "$WORK/tls/$1.key")
    machine_spawn "$1" etcd --name "$1" --data-dir "$WORK/etcd/$1" \
        --listen-client-urls "$url" --advertise-client-urls "$url" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
        --heartbeat-interval 100 --election-timeout 800 --pre-vote "${flags[@]}"
}

etcd_is_up() {
    local member
    for member in $(etcd_members); do
        eventually etcd_curl "$member" /v3/kv/range --data '{"key": "AA=="}'
    done
}

etcd_start() {
    etcd_launch "$@"
    etcd_is_up
}

etcd_start_plain() {
    : >"$WORK/etcd.plain"
    etcd_start "$@"
}

etcd_signal() {
    local member members=${*:2}
    for member in ${members:-$(etcd_members)}; do
        machine_signal "$member" "$1"
    done
}

etcd_kill() {
    local member members=$*
    etcd_signal KILL "$@"
    for member in ${members:-$(etcd_members)}; do
        machine_exits "$member" 137
    done
}

etcd_freeze() {
    etcd_signal STOP "$@"
}

etcd_thaw() {
    etcd_signal CONT "$@"
}

etcd_revive() {
    local member
    for member in $(etcd_members); do
        machine_is_running "$member" || etcd_spawn "$member"
    done
    etcd_is_up
}

etcd_running() {
    local member
    for member in $(etcd_members); do
        [[ $(machine_condition "$member") != running ]] || echo "$member"
    done
}

etcd_curl() {
    curl --silent --show-error --fail --max-time 5 --noproxy '*' --cacert "$WORK/tls/ca.crt" \
        --cert "$WORK/tls/case.crt" --key "$WORK/tls/case.key" "${@:3}" "$(etcd_urls "$1")$2"
}

etcd_ctl() {
    local tls=(--cacert "$WORK/tls/ca.crt" --cert "$WORK/tls/case.crt" --key "$WORK/tls/case.key")
    ! etcd_is_plain || tls=()
    no_proxy='*' NO_PROXY='*' etcdctl --endpoints "$(etcd_urls "$(etcd_running)")" "${tls[@]}" "$@"
}

# A leader that is cut off may not know yet, so the latest term decides.
etcd_leader() {
    local member status term=0 leader=
    for member in $(etcd_running); do
        status=$(etcd_curl "$member" /v3/maintenance/status --data '{}') || continue
        [[ $status =~ \"member_id\":(\"[0-9]+\") && $status == *"\"leader\":${BASH_REMATCH[1]}"* &&
            $status =~ \"raftTerm\":\"([0-9]+)\" ]] || continue
        ((BASH_REMATCH[1] < term)) || term=${BASH_REMATCH[1]} leader=$member
    done
    [[ -n $leader ]] && echo "$leader"
}

etcd_revision() {
    etcd_ctl get --write-out fields - | sed -n 's/^"Revision" : //p' | grep .
}

# Forgets all history.
etcd_compact() {
    etcd_ctl compaction --physical "$(etcd_revision)" >/dev/null
}
