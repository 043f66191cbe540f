# shellcheck shell=bash
# tests/mount/lib/cluster_net.sh: the machines of cluster.sh, hosts and members of etcd alike.
#
#     partition NAME [PEER...]   silently drops what passes between NAME and each PEER, or all others
#     deafen NAME                drops only what goes to NAME, so that its requests get no answer
#     heal                       ends every partition
#     certificate_make NAME IP   $WORK/tls/NAME.crt and .key, signed by $WORK/tls/ca.crt
#
# A machine has a network namespace on the bridge, a name, a certificate, and a folder in
# $WORK/machines for its one daemon. The case itself is at $CASE_IP with the certificate "case", and
# no partition comes between it and a machine.

readonly SUBNET=10.77.0
readonly CASE_IP=$SUBNET.254

network_make() {
    local folder
    mkdir "$WORK"/{machines,namespaces,tls}
    for folder in machines namespaces; do
        mount --bind "$WORK/$folder" "$WORK/$folder"
    done
    # So that the case sees what a host with a mount namespace of its own mounts there.
    mount --make-shared "$WORK/machines"

    ip -batch - <<END
link add name switch type bridge
address add $CASE_IP/24 dev switch
link set dev switch up
END
    nft 'add table bridge cuts; add chain bridge cuts cuts { type filter hook forward priority 0; }'
    key_make ca -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign
    certificate_make case "$CASE_IP"
}

key_make() {
    local complaint
    complaint=$(openssl req -config /dev/null -x509 -days 2 -subj "/CN=$1" -noenc \
        -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
        -keyout "$WORK/tls/$1.key" -out "$WORK/tls/$1.crt" "${@:2}" 2>&1) || fail "$complaint"
}

certificate_make() {
    key_make "$1" -CA "$WORK/tls/ca.crt" -CAkey "$WORK/tls/ca.key" \
        -addext extendedKeyUsage=serverAuth,clientAuth -addext "subjectAltName=DNS:$1,IP:$2"
}

machine_make() {
    local folder=$WORK/machines/$1 spaces=$WORK/namespaces/$1
    [[ ! -d $folder ]] || return 0
    mkdir "$folder"
    local all=("$WORK"/machines/*)
    local ip=$SUBNET.${#all[@]}
    echo "$ip" >"$folder/ip"

    touch "$spaces".{net,uts}
    unshare --net="$spaces.net" --uts="$spaces.uts" hostname "$1"
    ip link add name "to-$1" master switch up type veth peer name eth0 netns "$spaces.net"
    machine_exec "$1" ip -batch - <<END
address add $ip/24 dev eth0
link set dev eth0 up
link set dev lo up
route add default via $CASE_IP
END
    certificate_make "$1" "$ip"
}

host_ip() {
    machine_make "$1"
    cat "$WORK/machines/$1/ip"
}

machine_exec() {
    machine_make "$1"
    nsenter --net="$WORK/namespaces/$1.net" --uts="$WORK/namespaces/$1.uts" "${@:2}"
}

# In a session of its own, so that it is still there to be asked when a case has timed out.
machine_spawn() (
    ! machine_is_running "$1" || fail "$1 is running already"
    cd "$WORK/machines/$1" || exit
    rm -f daemon.pid daemon.status
    # shellcheck disable=SC2016 # The inner shell expands them.
    machine_exec "$1" setsid --fork sh -c \
        '"$@" & echo $! >daemon.pid; wait $!; echo $? >daemon.status' - "${@:2}" >>daemon.log 2>&1
    eventually test -s daemon.pid
)

machine_is_running() {
    [[ -s $WORK/machines/$1/daemon.pid && ! -s $WORK/machines/$1/daemon.status ]]
}

machine_condition() {
    if ! machine_is_running "$1"; then
        echo "exited with $(cat "$WORK/machines/$1/daemon.status")"
    elif grep -qs '^State:.T' "/proc/$(<"$WORK/machines/$1/daemon.pid")/status"; then
        echo frozen
    else
        echo running
    fi
}

machine_signal() {
    kill "-$2" "$(<"$WORK/machines/$1/daemon.pid")"
}

machine_exits() {
    eventually test -s "$WORK/machines/$1/daemon.status"
    holds "$WORK/machines/$1/daemon.status" "$2"
}

partition() {
    local peers=("${@:2}") peer
    (($# > 1)) || peers=('*')
    for peer in "${peers[@]}"; do
        echo "add rule bridge cuts cuts iifname \"to-$1\" oifname \"to-$peer\" drop"
        echo "add rule bridge cuts cuts iifname \"to-$peer\" oifname \"to-$1\" drop"
    done | nft -f -
}

deafen() {
    nft "add rule bridge cuts cuts oifname \"to-$1\" drop"
}

heal() {
    nft flush chain bridge cuts cuts
}

partitions_describe() {
    echo "--- partitions"
    nft list chain bridge cuts cuts | grep drop
}
