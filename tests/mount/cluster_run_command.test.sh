# shellcheck shell=bash
# jobfs run and metrics.prom when the store goes away.

test_a_write_without_an_answer_is_seen_through() {
    etcd_start
    host_start n1
    use n1
    deploy web idle
    mentions ../metrics.prom '^jobfs_store_up 1$' '^jobfs_leader_info\{node="n1"\} 1$'
    spec web ': 1; idle' >"$WORK/web.hcl"
    etcd_freeze etcd1
    timeout 90 "$JOBFS" run --mount "$MOUNT" "$WORK/web.hcl" >"$WORK/said" 2>&1 &
    local runner=$!
    eventually mentions "$WORK/said" 'the store does not answer'

    await web unknown
    mentions ../metrics.prom '^jobfs_store_up 0$' '^jobfs_leads 0$' 'web",status="unknown"'
    not mentions ../metrics.prom jobfs_leader_info
    spec other idle >"$WORK/other.hcl"
    refused EROFS "$JOBFS" run --mount "$MOUNT" "$WORK/other.hcl"

    etcd_thaw etcd1
    wait $runner || fail "$(cat "$WORK/said")"
    mentions "$WORK/said" 'registered version 1' 'version 1 was rolled out'
    holds web/version 1
    prints web ls
}
