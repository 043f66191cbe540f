# shellcheck shell=bash
# etcd and several daemons on loopback, for as long as the script that sources this file runs.
#
# Whoever may write to etcd runs programs on every node, and loopback is open to all users of the
# machine. So even here etcd demands a certificate.

# Makes the folder $demo, and sets $port to the next one to use. When the script exits, all that was
# started is stopped and the folder is deleted.
machines_begin() {
    local program
    for program in etcd openssl; do
        command -v $program >/dev/null || give_up "this needs $program"
    done
    demo=$(mktemp -d -t jobfs-example.XXXXXX)
    daemons=() etcd=
    # Below the ports that the kernel and jobfs hand out.
    port=$((10000 + RANDOM % 9000))
    trap 'exit 130' HUP INT PIPE TERM
    trap machines_end EXIT
    mkdir "$demo"/{logs,state,tls}
    key_make ca -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign
}

machines_end() {
    local folder
    trap '' HUP INT PIPE TERM
    cd / || return
    stop "${daemons[@]}"
    stop ${etcd:+"$etcd"}
    # Outside the usual temporary folders, root's daemons have made their mount points immutable.
    for folder in "$demo"/*/; do
        chattr -i "$folder" 2>/dev/null || true
    done
    rm -rf --one-file-system "$demo"
}

stop() {
    kill "$@" 2>/dev/null || true
    (($# == 0)) || wait "$@" || true
}

key_make() {
    openssl req -config /dev/null -x509 -days 30 -subj "/CN=$1" -nodes \
        -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
        -keyout "$demo/tls/$1.key" -out "$demo/tls/$1.crt" "${@:2}" 2>"$demo/logs/openssl" ||
        give_up "$(cat "$demo/logs/openssl")"
}

certificate_make() {
    key_make "$1" -CA "$demo/tls/ca.crt" -CAkey "$demo/tls/ca.key" \
        -addext extendedKeyUsage=serverAuth,clientAuth -addext subjectAltName=IP:127.0.0.1
}

# spawn NAME PROGRAM...: in a session of its own, so that Ctrl-C reaches only the script.
spawn() {
    setsid "${@:2}" </dev/null >"$demo/logs/$1" 2>&1 &
}

# spawned NAME CHECK...: waits until the check holds, unless what was spawned last gives up.
spawned() {
    until "${@:2}"; do
        kill -0 $! 2>/dev/null || give_up "$1 did not start: $(tail -n 5 "$demo/logs/$1")"
        sleep 0.05
    done
}

etcd_start() {
    local peer=https://127.0.0.1:$((port + 1)) tls=$demo/tls
    url=https://127.0.0.1:$port
    port=$((port + 2))
    certificate_make etcd
    echo "\$ etcd --listen-client-urls $url --client-cert-auth ... &"
    spawn etcd etcd --name etcd --data-dir "$demo/state/etcd" --initial-cluster "etcd=$peer" \
        --listen-client-urls "$url" --advertise-client-urls "$url" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
        --client-cert-auth --trusted-ca-file "$tls/ca.crt" \
        --cert-file "$tls/etcd.crt" --key-file "$tls/etcd.key" \
        --peer-client-cert-auth --peer-trusted-ca-file "$tls/ca.crt" \
        --peer-cert-file "$tls/etcd.crt" --peer-key-file "$tls/etcd.key"
    etcd=$!
    spawned etcd grep -qs 'ready to serve client requests' "$demo/logs/etcd"
}

# host_start NAME [FLAG...]: mounts on $demo/NAME.
host_start() {
    local flags=(--node-name "$1" --etcd "$url" "${@:2}")
    certificate_make "$1"
    echo "\$ jobfs mount \"\$demo/$1\" ${flags[*]} --tls-ca ... &"
    spawn "$1" "$JOBFS_BUILD/jobfs" mount "$demo/$1" "${flags[@]}" --address 127.0.0.1 \
        --tls-ca "$demo/tls/ca.crt" --tls-cert "$demo/tls/$1.crt" --tls-key "$demo/tls/$1.key" \
        --state-dir "$demo/state/$1" --stop-on-exit
    daemons+=($!)
    spawned "$1" test -d "$demo/$1/jobs"
}
