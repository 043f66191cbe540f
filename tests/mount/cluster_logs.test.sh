# shellcheck shell=bash
# The logs of allocs on other nodes.

readonly LOG_PORT=4650
readonly LINE_FORMAT='line %07.0f of a log that is to stay out of etcd, padded so that it soon has to be rotated'

lines() {
    seq -f "$LINE_FORMAT" "$1" "$2"
}

# start_pair [FLAG...]: the node n1, which listens, and the admin host, whose mount is used.
start_pair() {
    etcd_start
    host_launch n1 --listen "0.0.0.0:$LOG_PORT" "$@"
    host_start admin --no-tasks "$@"
    host_is_up n1
    use admin
}

server_pid() {
    pgrep -P "$(host_pid "$1")" -x jobfs-logs
}

# fails_with TEXT COMMAND...
fails_with() {
    not "${@:2}"
    mentions <("${@:2}" 2>&1) "$1"
}

# takes_under MILLISECONDS COMMAND...
takes_under() {
    local began
    began=$(now_ms)
    "${@:2}"
    (($(now_ms) - began < $1)) || mismatch "took $(($(now_ms) - began)) ms: ${*:2}"
}

# fetch CERTIFICATE QUERY [CURL_ARGUMENT...]: asks n1, and prints the body and then the status.
fetch() {
    local identity=()
    [[ -z $1 ]] || identity=(--cert "$WORK/tls/$1.crt" --key "$WORK/tls/$1.key")
    curl -sS --noproxy '*' -m 20 -w '%{http_code}' --cacert "$WORK/tls/ca.crt" "${identity[@]}" \
        "https://$(host_ip n1):$LOG_PORT/v1/log?$2" "${@:3}"
}

# answers STATUS QUERY [CURL_ARGUMENT...]
answers() {
    prints "$1" fetch case "$2" -o /dev/null "${@:3}"
}

# Prints "polling" once it has read to the end, and then what has woken it.
poll_log() {
    python3 -uc 'import os, select, sys
fd = os.open(sys.argv[1], os.O_RDONLY)
while os.read(fd, 65536):
    pass
poller = select.poll()
poller.register(fd, select.POLLIN)
assert not poller.poll(0)
print("polling")
poller.poll()
print(os.read(fd, 65536).decode(), end="")' "$1"
}

test_a_remote_log_is_read_and_followed_like_a_local_one() {
    start_pair --group "$(id -gn nobody)"
    deploy web "for burst in 0 1 2 3; do
            gate \$burst
            seq -f '$LINE_FORMAT' \$((burst * 9000 + 1)) \$((burst * 9000 + 9000))
        done
        gate poll; echo polled >&2; gate watch; echo watched >&2; idle" \
        logs.max_files=2 logs.max_file_size=1
    local alloc=web/allocs/main.0 burst
    local own=$WORK/machines/n1/mount/jobs/$alloc

    tail -s 0.05 -n +1 -f $alloc/stdout >"$WORK/followed" 2>&1 &
    for burst in 0 1 2 3; do
        open_gate $burst
        lines 1 $((burst * 9000 + 9000)) >"$WORK/expected"
        eventually cmp "$WORK/followed" "$WORK/expected"
    done
    kill $!
    not cmp "$own/stdout" "$WORK/expected"
    cmp $alloc/stdout "$own/stdout"
    cmp <(busybox cat $alloc/tasks/app/stdout) "$own/stdout"
    prints "$(stat -c '%s %y %a %U' "$own/stdout")" stat -c '%s %y %a %U' $alloc/stdout
    prints "$(lines 36000 36000)" tail -n 1 $alloc/stdout

    poll_log $alloc/stderr >"$WORK/polled" &
    eventually holds "$WORK/polled" polling
    open_gate poll
    eventually holds "$WORK/polled" $'polling\npolled'
    inotifywait -e modify $alloc/stderr >"$WORK/watched" 2>&1 &
    eventually mentions "$WORK/watched" established
    throughout 200 not mentions "$WORK/watched" MODIFY
    open_gate watch
    eventually mentions "$WORK/watched" MODIFY

    as nobody cat $alloc/stderr >/dev/null
    chmod 600 web/spec
    refused EACCES as nobody cat $alloc/stderr

    test -d "$own/tasks/app/dir/local"
    not ls -d $alloc/tasks/app/dir
    mentions $alloc/tasks/app/status 'on node n1$'

    submit crash 'seq -f "complaint %.0f" 1 12 >&2; exit 3' job.type=batch restart.attempts=0 \
        restart.mode=fail reschedule.attempts=0 reschedule.unlimited=false
    await crash failed
    mentions crash/deployment/cause 'stderr ends with:' '^  complaint 3$' '^  complaint 12$'
    eventually cmp crash/deployment/cause "$(host_mount n1)/jobs/crash/deployment/cause"
    submit quiet 'echo no database; exit 3' job.type=batch restart.attempts=0 reschedule.attempts=0
    await quiet failed
    mentions quiet/deployment/cause 'stderr is empty' 'stdout ends with:' '^  no database$'

    # etcd's own files have every value that was ever put.
    grep -rqa 'max_file_size' "$WORK/etcd"
    not grep -rqaE 'line 00[0-9]{5} of|complaint 1' "$WORK/etcd"
    holds web/error ''
    not grep microhttpd "/proc/$(host_pid n1)/maps"
    not mentions <(ldd "$JOBFS") 'microhttpd|gnutls'

    host_stop n1
    eventually mentions crash/deployment/cause 'could not be fetched: node n1' '^  complaint 12$'
}

test_the_port_serves_only_logs_and_only_to_the_cluster() {
    start_pair
    deploy web 'echo hello; idle' "group+=$(task_block 'a b&c=%2F+é' 'echo odd; idle')"
    eventually holds web/allocs/main.0/tasks/app/stdout hello
    eventually holds 'web/allocs/main.0/tasks/a b&c=%2F+é/stdout' odd
    local id good bad
    id=$(alloc_id web main.0)
    good="node=n1&alloc=$id&task=app&stream=stdout&size=99"
    mentions <(fetch case "$good") '^hello$' '^200$'

    key_make other -addext basicConstraints=critical,CA:TRUE
    key_make stranger -CA "$WORK/tls/other.crt" -CAkey "$WORK/tls/other.key"
    key_make server -CA "$WORK/tls/ca.crt" -CAkey "$WORK/tls/ca.key" \
        -addext extendedKeyUsage=serverAuth
    for bad in '' stranger server; do
        not fetch "$bad" "$good"
        not fetch "$bad" "$good" --tls-max 1.2
    done

    for bad in "${good/$id/${id:0:8}}" "${good/$id/..}" "${good/app/..}" "${good/app/app%2F.}" \
        "${good/app/app%00}" "${good/stdout/status}" "${good/99/1048577}" "$good&offset=-1" ''; do
        answers 400 "$bad"
    done
    answers 421 "${good/n1/n2}"
    answers 405 "$good" -X DELETE

    # A renewed certificate needs no restart.
    certificate_make n1 10.77.0.200
    fails_with 'subject name' fetch case "$good"
    certificate_make n1 "$(host_ip n1)"
    answers 200 "$good"

    local first
    first=$(server_pid n1)
    kill -KILL "$first"
    eventually holds web/allocs/main.0/tasks/app/stdout hello
    first=$(server_pid n1)
    kill -STOP "$first"
    host_kill n1
    refused ECONNREFUSED cat web/allocs/main.0/stdout
    mentions web/error 'node n1 at .* refuses the connection'
}

test_a_bad_listener_fails_the_start() {
    etcd_start_plain
    local tls=$WORK/tls
    machine_make n1
    key_make other
    echo nonsense >"$tls/nonsense"

    # start_fails PATTERN ADDRESS CA CERT KEY
    start_fails() {
        host_launch_alone n1 --etcd "$(etcd_urls)" --etcd-plain-http --listen "$2" \
            --tls-ca "$tls/$3" --tls-cert "$tls/$4" --tls-key "$tls/$5"
        host_exits n1 1
        mentions <(tail -n 1 "$(host_log n1)") "$1"
    }
    start_fails 'tls-ca: .*nonsense holds no certificate' 0.0.0.0:1 nonsense n1.crt n1.key
    start_fails 'must be a certificate and its key' 0.0.0.0:1 ca.crt n1.crt other.key
    start_fails 'tls-ca has not signed it' 0.0.0.0:1 ca.crt other.crt other.key

    host_exec n1 python3 -uc 'import socket, time
taken = socket.create_server(("", 4650))
print("taken")
time.sleep(60)' >"$WORK/taken" &
    eventually test -s "$WORK/taken"
    start_fails 'listen at 0.0.0.0:4650: Address already in use' 0.0.0.0:4650 ca.crt n1.crt n1.key
}

test_error_says_why_a_log_is_out_of_reach() {
    etcd_start_plain
    local store=(--etcd "$(etcd_urls)" --etcd-plain-http) tls=$WORK/tls log=web/allocs/main.0/stdout
    host_start_alone n1 "${store[@]}"
    host_start_alone admin "${store[@]}" --no-tasks
    use admin
    deploy web 'echo hello; idle'

    refused EREMOTE cat $log
    ls -lL web/allocs/main.0/ >/dev/null
    mentions web/error '^allocs/.*/stdout: node n1 has no listener .* --listen'
    cmp web/error ../error
    mentions web/allocs/main.0/status 'its logs are on node n1' 'no listener'
    mentions web/allocs/main.0/status.json '"log_fault": "node n1 has no listener'

    host_stop n1
    host_start_alone n1 "${store[@]}" --listen "$(host_ip n1):$LOG_PORT" \
        --tls-ca "$tls/ca.crt" --tls-cert "$tls/n1.crt" --tls-key "$tls/n1.key"
    eventually refused ENOKEY cat $log
    mentions web/error 'this mount has none; start it with --tls-ca'

    key_make other -addext basicConstraints=critical,CA:TRUE
    cp "$tls/other.crt" "$tls/trusted.crt"
    key_make admin -CA "$tls/other.crt" -CAkey "$tls/other.key"
    host_stop admin
    host_start_alone admin "${store[@]}" --no-tasks \
        --tls-ca "$tls/trusted.crt" --tls-cert "$tls/admin.crt" --tls-key "$tls/admin.key"
    use admin
    refused EKEYREJECTED cat $log
    mentions web/error 'shows a certificate that this mount rejects'

    cp "$tls/ca.crt" "$tls/trusted.crt"
    refused EKEYREJECTED cat $log
    mentions web/error "rejects this mount's certificate"

    certificate_make admin "$(host_ip admin)"
    eventually holds $log hello
    holds web/error ''
    holds ../error ''
    not mentions web/allocs/main.0/status 'its logs are'
}

test_a_node_that_is_cut_off_costs_one_timeout() {
    start_pair
    deploy web 'echo before; gate more; echo after; idle' group.count=4
    local log=web/allocs/main.0/stdout
    eventually holds $log before
    tail -s 0.05 -f $log >"$WORK/followed" 2>&1 &
    eventually holds "$WORK/followed" before

    exec 3<$log
    partition n1 admin
    # A read that the signal did not end would go on to its timeout, and say so.
    not timeout -s INT 0.5 dd bs=1 count=1 <&3
    exec 3<&-
    holds web/error ''
    open_gate more
    refused ETIMEDOUT cat $log
    mentions web/error 'node n1 at .* does not answer'
    mentions web/allocs/main.0/status 'its logs are on node n1' 'does not answer'
    prints 7 stat -c %s $log

    # 16 logs, which would take 48 s at one timeout each.
    takes_under 12000 not grep -r anything ../allocs
    takes_under 12000 ls -lR ../allocs >/dev/null

    heal
    eventually holds "$WORK/followed" $'before\nafter'
    holds $log $'before\nafter'
    holds web/error ''
}
