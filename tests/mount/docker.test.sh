# shellcheck shell=bash disable=SC2016 # Containers expand their own scripts.
# The docker driver, against podman. docker.sh has the engine.

# shellcheck source=tests/mount/docker.sh
. "$SOURCE/tests/mount/docker.sh"

readonly BATCH=(job.type=batch restart.attempts=0 reschedule.attempts=0)
readonly OFFLINE=config.network_mode=none

# boxed SCRIPT [SETTING...]: sets SETTINGS to what makes a task of `spec` run it in a container.
boxed() {
    local file
    file=$(script_file "$1")
    SETTINGS=(task.driver=docker "config.image=$IMAGE" "config.args=[\"$file\"]"
        "config+=$(bind_block "$file" "$file" true)" "config+=$(bind_block "$OUT" "$OUT" false)"
        "${@:2}")
}

bind_block() {
    printf 'mount {\ntype = "bind"\nsource = "%s"\ntarget = "%s"\nreadonly = %s\n}' "$@"
}

# contain JOB SCRIPT [SETTING...]: as `submit`.
contain() {
    boxed "${@:2}"
    submit "$1" '' "${SETTINGS[@]}"
}

# Also tells a new daemon of it, which spares the wait for the next probe.
engine_provide() {
    engine_start
    daemon_restart --address 127.0.0.1 "$@"
}

# inspect JOB FILTER: of the container of its task.
inspect() {
    api GET "/containers/app-$(alloc_id "$1" main.0)/json" | jq -rc "$2"
}

log_of() {
    echo "$MOUNT/jobs/$1/allocs/main.0/tasks/app/$2"
}

# fails_with JOB PATTERN
fails_with() {
    await "$1" failed
    mentions "$1/allocs/main.0/events" "$2"
}

shim_of() {
    sed -n 's/^shim_pid //p' "$STATE/allocs/$(alloc_id "$1" main.0)"/task.app/*/status | tail -n 1
}

test_a_container_gets_its_config_and_tells_all() {
    mkdir "$WORK/volume"
    echo from-host >"$WORK/volume/file"
    engine_provide --host-volume "data=$WORK/volume"
    contain all '
        echo $(id -u) $(id -G) $(hostname) $PWD $GREETING $(ulimit -n) $(cat /data/file)
        touch /local/a /secrets/a /alloc/a /alloc/data/a /made/b /scratch/a && echo writable
        touch /data/a /a 2>/dev/null || echo read-only
        grep -c "10.1.2.3.*peer" /etc/hosts
        printf "\0\377no line end" >&2
        note ready; gate end; seq 200000; exit 3' "${BATCH[@]}" "$OFFLINE" task.user=1234:55 \
        'env.GREETING=${NOMAD_TASK_DIR}' 'config.hostname=h${NOMAD_ALLOC_INDEX}' \
        config.work_dir=/local 'config.entrypoint=["/bin/env"]' 'config.group_add=["77"]' \
        'config.volumes=["local/new/deep:/made"]' 'config.extra_hosts=["peer:10.1.2.3"]' \
        config.readonly_rootfs=true config.pids_limit=50 config.cpu_hard_limit=true \
        'config.cap_drop=["chown"]' config.shm_size=3000000000 config.init=true \
        'config+=ulimit = { nofile = "100:200", nproc = 999 }' \
        'config+=labels = { team = "${NOMAD_JOB_NAME}" }' \
        $'config+=mounts = [{ type = "tmpfs", target = "/scratch", tmpfs_options = { mode = 511 } }]' \
        resources.cpu=250000 resources.memory=32 resources.memory_max=64 \
        $'group+=volume "v" {\ntype = "host"\nsource = "data"\nread_only = true\n}' \
        $'task+=volume_mount {\nvolume = "v"\ndestination = "/data"\n}'
    eventually noted 1 ready
    eventually prints "$(inspect all .State.Pid)" task_pid all main.0
    prints "[67108864,33554432,250000,$(($(nproc) * 25000)),50,3000000000]" inspect all \
        '.HostConfig | [.Memory, .MemoryReservation, .CpuShares, .CpuQuota, .PidsLimit, .ShmSize]'
    prints '["all","all","app"]' inspect all '.Config.Labels | [.team, ."jobfs.job", ."jobfs.task"]'
    prints false inspect all '.HostConfig.CapDrop | all(test("CHOWN") | not)'

    local work
    work=$STATE/allocs/$(alloc_id all main.0)/work
    test -e "$work/app/local/new/deep/b"
    refused EACCES as nobody ls "$work/alloc/data"
    refused EACCES as nobody ls "$work/app/secrets"

    open_gate end
    fails_with all 'exited with code 3'
    not mentions all/allocs/main.0/events 'left processes'
    cmp "$(log_of all stderr)" <(printf '\0\377no line end')
    cmp "$(log_of all stdout)" <(
        printf '%s\n' '1234 55 77 h0 /local /local 100 from-host' writable read-only 1
        seq 200000
    )
    engine_stop
}

test_failures_have_their_true_cause() {
    engine_provide
    contain oom 'exec dd if=/dev/zero of=/dev/null bs=200M' "${BATCH[@]}" "$OFFLINE" resources.memory=16
    contain code 'exit 137' "${BATCH[@]}" "$OFFLINE"
    contain command '' "${BATCH[@]}" "$OFFLINE" config.command=/hush restart.attempts=3
    contain link 'mv /local/d /local/e; ln -s /etc /local/d; exit 1' "${BATCH[@]}" "$OFFLINE" \
        'config.volumes=["local/d:/d"]' restart.attempts=3
    contain out '' "${BATCH[@]}" "$OFFLINE" 'config.volumes=["../..:/d"]'
    contain tty 'test -t 1 && echo terminal' "${BATCH[@]}" "$OFFLINE" config.tty=true

    fails_with oom 'ran out of memory .*SIGKILL'
    fails_with code 'task app exited with code 137'
    fails_with command 'could not start: command not found in its image'
    not mentions command/allocs/main.0/events 'hush|restart 1'
    mentions "$(log_of command stderr)" /hush
    fails_with link 'could not start: .* has a symbolic link'
    fails_with out "leaves its alloc's folders"
    settle tty
    holds "$(log_of tty stdout)" $'terminal\r'
    prints '' containers

    mkdir bad
    refused EINVAL submit bad '' task.driver=docker config.image=a \
        'config.ports=["htp"]' 'config.volumes=["a"]' config.shm_size=1g \
        config.image_pull_timeout=soon 'config+=ulimit { nofile = "1:" }' \
        $'config+=mount {\ntype = "bind"\ntarget = "x"\n}' $'group+=network {\nport "http" {}\n}'
    mentions bad/error 'did you mean "http"' 'SOURCE:/TARGET' \
        'number of bytes' 'must be a duration' 'ulimit must be' \
        'needs source' 'absolute path'
    refused EINVAL submit bad '' task.driver=docker config.image=a config.privilegd=true \
        config.isolation=process
    mentions bad/error 'did you mean "privileged"' 'isolation is not supported'
    engine_stop
}

test_signals_freezing_scripts_and_stops() {
    engine_provide
    image_archive | api POST "/images/create?fromSrc=-&repo=localhost/quit:1$(
        printf '&changes=%s' ENV%20PATH=/bin STOPSIGNAL%20SIGQUIT)" -T - >/dev/null
    contain web 'trap "note HUP" HUP; trap "note QUIT; exit" QUIT; note ready
        while :; do echo >>$OUT/beats; sleep 0.05; done' "$OFFLINE" config.image=localhost/quit:1 \
        job.on_pause=freeze \
        "task+=$(script_check good 'test $NOMAD_TASK_NAME = app -a ! -e /usr && test -e /local/ok' 20s)"
    contain deaf 'trap "note USR1" USR1; note deaf; while :; do sleep 0.05; done' "$OFFLINE" \
        task.kill_signal=SIGUSR1 task.kill_timeout=1s \
        "task+=$(script_check slow 'printf x >>/local/runs; sleep 601; :' 1s)"
    eventually noted 2 'ready|deaf'
    eventually mentions web/allocs/main.0/status 'exit.* 1'
    touch "$STATE/allocs/$(alloc_id web main.0)/work/app/local/ok"
    await web healthy

    echo signal SIGHUP >web/allocs/main.0/ctl
    eventually noted 1 HUP
    touch web/paused
    word_is web/deployment/wait.paused paused
    prints true inspect web .State.Paused
    throughout 200 prints "$(wc -l <"$OUT/beats")" grep -c '' "$OUT/beats"
    rm web/paused
    eventually prints false inspect web .State.Paused
    touch web/paused
    word_is web/deployment/wait.paused paused
    rmdir web
    eventually noted 1 QUIT

    # Scripts that took too long do not pile up.
    eventually mentions "$STATE/allocs/$(alloc_id deaf main.0)/work/app/local/runs" '^xxx'
    test "$(grep -lszx '60[1]' /proc/[0-9]*/cmdline | wc -l)" -le 1
    echo restart >deaf/allocs/main.0/ctl
    eventually mentions deaf/allocs/main.0/events 'SIGKILL after its kill_timeout'
    noted 1 USR1
    eventually noted 2 deaf
    prints_lines 1 containers
    engine_stop
}

# script_check NAME SCRIPT TIMEOUT
script_check() {
    printf 'service {\nname = "%s"\ncheck {\ntype = "script"\ncommand = "sh"\n' "$1"
    printf 'args = ["-c", "%s"]\ninterval = "1s"\ntimeout = "%s"\n}\n}' "$2" "$3"
}

test_no_crash_loses_or_doubles_a_container() {
    contain web 'echo one; note ready; gate two; echo two; note two; gate three; echo three; gate end
        echo four; exit 7' "$OFFLINE" restart.attempts=9
    eventually mentions web/deployment/status '^blocked' 'no engine answers at unix://'
    engine_start
    await web healthy
    mentions "$MOUNT"/nodes/*/attributes 'driver.docker.version.*[0-9]+\.[0-9]+' 'bridge_ip.*10\.88\.0\.1$'

    local pid
    pid=$(task_pid web main.0)
    daemon_kill
    daemon_start
    eventually holds "$(log_of web stdout)" one
    engine_kill
    eventually mentions web/allocs/main.0/status 'waiting for the engine'
    open_gate two
    eventually noted 1 two
    engine_serve
    open_gate three
    eventually holds "$(log_of web stdout)" $'one\ntwo\nthree'
    eventually not mentions web/allocs/main.0/status 'waiting for the engine'
    prints "$pid" task_pid web main.0
    noted 1 ready

    # It ends while the engine is away.
    engine_kill
    open_gate end
    eventually not is_alive "$pid"
    rm "$OUT/gate.end"
    engine_serve
    eventually mentions web/allocs/main.0/events 'exited with code 7'
    eventually holds "$(log_of web stdout)" $'one\ntwo\nthree\nfour\none\ntwo\nthree'

    # Its shim dies while the engine is away.
    eventually task_pid web main.0
    pid=$(task_pid web main.0)
    engine_kill
    kill -KILL "$(shim_of web)"
    eventually not is_alive "$pid"
    engine_serve
    eventually noted 3 ready
    prints_lines 1 containers

    # The engine forgets it.
    eventually task_pid web main.0
    pid=$(shim_of web)
    kill -STOP "$pid"
    engine_kill
    engine_serve
    api POST "/containers/$(inspect web .Id)/kill"
    api DELETE "/containers/$(inspect web .Id)?force=1"
    kill -CONT "$pid"
    eventually noted 4 ready
    mentions web/allocs/main.0/events 'lost its container'

    # A reboot ends the shim, and the engine still has the container: paused, for good measure.
    local shim id
    eventually task_pid web main.0
    shim=$(shim_of web) id=$(inspect web .Id)
    daemon_kill
    kill -KILL "$shim"
    api POST "/containers/$id/pause"
    echo another-boot >"$WORK/boot_id"
    mount --bind "$WORK/boot_id" /proc/sys/kernel/random/boot_id
    daemon_start
    eventually noted 5 ready
    mentions web/allocs/main.0/events 'interrupted by a reboot'
    not api GET "/containers/$id/json"

    # The store forgets the alloc, whose shim is gone too.
    shim=$(shim_of web)
    daemon_stop
    kill -KILL "$shim"
    mv "$STATE" "$WORK/old"
    daemon_start
    daemon_stop
    mkdir -p "$STATE/allocs"
    mv "$WORK"/old/allocs/* "$STATE/allocs/"
    daemon_start
    eventually prints '' containers
    eventually prints '' ls "$STATE/allocs"
    engine_stop
}

test_images_are_pulled_with_auth() {
    engine_provide
    registry_start
    local auth=$'config+=auth {\nusername = "ann"\npassword = "sesame"\n}'
    local once=("${BATCH[@]}" "$OFFLINE" restart.attempts=1)

    contain wrong '' "${once[@]}" "config.image=$REGISTRY/box:1" "${auth/sesame/barley}"
    contain absent '' "${once[@]}" "config.image=$REGISTRY/box:2" "$auth"
    fails_with wrong 'could not start: .* needs another auth'
    fails_with absent 'could not start: its image does not exist$'
    not mentions absent/allocs/main.0/events 'restart 1|box'
    mentions "$(log_of absent stderr)" 'manifest unknown'
    contain right 'note pulled' "${once[@]}" "config.image=$REGISTRY/box:1" "$auth"
    settle right
    not grep -r sesame right/allocs/main.0/ "$STATE/allocs"

    # The daemon's user has logged in.
    mkdir -p "$WORK/home/.docker"
    echo "{\"auths\": {\"$REGISTRY\": {\"auth\": \"$(printf ann:sesame | base64)\"}}}" \
        >"$WORK/home/.docker/config.json"
    contain known 'note pulled' "${once[@]}" "config.image=$REGISTRY/box:1" config.force_pull=true
    settle known
    rm "$WORK/home/.docker/config.json"

    # A failed pull of `latest` falls back on what is there, unless it is forced.
    api POST "/images/$IMAGE/tag?repo=$REGISTRY/box&tag=latest" >/dev/null
    contain latest 'note pulled' "${once[@]}" "config.image=$REGISTRY/box"
    contain forced '' "${once[@]}" "config.image=$REGISTRY/box" config.force_pull=true
    settle latest
    fails_with forced 'needs another auth'

    # From a file that an earlier task leaves.
    api POST "/images/$IMAGE/tag?repo=localhost/saved&tag=1" >/dev/null
    api GET /images/localhost/saved:1/get >"$OUT/saved.tar"
    api DELETE /images/localhost/saved:1 >/dev/null
    contain loaded 'note pulled' "${once[@]}" config.image=localhost/saved:1 \
        config.load=../../alloc/saved.tar \
        "group+=$(task_block first 'cp $OUT/saved.tar $NOMAD_ALLOC_DIR' \
            'task+=lifecycle { hook = "prestart" }' task.user=nobody)"
    settle loaded
    noted 4 pulled

    # The registry no longer answers.
    kill -STOP "$(<"$ENGINE/registry.pid")"
    contain late '' "${once[@]}" "config.image=$REGISTRY/box:3" config.image_pull_timeout=200ms
    contain slow '' "$OFFLINE" "config.image=$REGISTRY/box:4" task.shutdown_delay=10m
    fails_with late 'outlasted image_pull_timeout; restart 1'
    eventually mentions slow/allocs/main.0/status 'pulling its image'
    local events
    events=$(realpath slow/allocs/main.0/events)
    echo 0 >slow/count
    eventually mentions "$events" 'stopped before it had started'
    engine_stop
}

# serves JOB LABEL TEXT: at the node's end of that port, which the task has noted.
serves() {
    prints "$3" curl -sS --max-time 2 "http://$(notes "^$1 $2 " | tail -n 1 | cut -d ' ' -f 3)/"
}

# service_block NAME PORT ADDRESS_MODE CHECK_ADDRESS_MODE
service_block() {
    printf 'service {\nname = "%s"\nport = "%s"\naddress_mode = "%s"\ncheck {\n' "${@:1:3}"
    printf 'type = "tcp"\naddress_mode = "%s"\ninterval = "1s"\ntimeout = "1s"\n}\n}' "$4"
}

address_of() {
    inspect "$1" '.NetworkSettings.Networks[].IPAddress'
}

test_ports_lead_into_containers() {
    engine_provide
    local serve='echo $NOMAD_TASK_NAME $NOMAD_PORT_http >/local/index.html
        note $NOMAD_JOB_NAME http $NOMAD_ADDR_http; exec httpd -f -p $NOMAD_PORT_http -h /local'
    local quick=task.kill_signal=SIGKILL

    api POST /networks/create -H 'Content-Type: application/json' -d '{"Name": "own"}' >/dev/null
    contain new "$serve" $quick 'config.ports=["http"]' config.network_mode=own \
        "task+=$(service_block new http auto host)" \
        $'group+=network {\nport "http" { to = 81 }\nport "other" {}\n}'
    contain old "$serve" $quick 'config+=port_map { http = 82 }' \
        "task+=$(service_block old http driver driver)" \
        "task+=$(service_block outer http auto host)" \
        $'resources+=network {\nport "http" {}\nport "other" {}\n}'
    boxed 'until wget -qO /local/index.html 127.0.0.1:83; do sleep 0.05; done
        note $(hostname) $(grep -v "^#" /etc/resolv.conf | sort)
        note pod side $NOMAD_ADDR_side; exec httpd -f -p 84 -h /local' $quick
    contain pod "$serve" $quick "group+=$(task_block side '' "${SETTINGS[@]}")" \
        "group+=$(task_block first : 'task+=lifecycle { hook = "prestart" }')" \
        "group+=$(service_block pod 84 alloc alloc)" 'group+=network {
            mode     = "bridge"
            hostname = "pod${NOMAD_ALLOC_INDEX}"
            port "http" { to = 83 }
            port "side" { to = 84 }
            dns {
                servers  = ["127.0.0.9"]
                searches = ["home.test"]
                options  = ["ndots:2"]
            }
        }'

    eventually serves new http 'app 81'
    prints '["81/tcp","81/udp"]' inspect new '.HostConfig.PortBindings | keys'
    eventually serves old http 'app 82'
    prints 4 inspect old '.HostConfig.PortBindings | length'

    eventually holds "$MOUNT/services/new" "$(address_of new):81"
    eventually holds "$MOUNT/services/old" "$(address_of old):82"
    eventually prints "old http $(<"$MOUNT/services/outer")" notes '^old http'
    echo restart >old/allocs/main.0/ctl
    eventually noted 2 'old http'
    daemon_restart --address 127.0.0.1
    eventually holds "$MOUNT/services/old" "$(address_of old):82"

    # Tasks on a bridge share localhost, and a network that outlasts either.
    eventually serves pod side 'app 83'
    noted 1 '^pod0 nameserver 127.0.0.9 options ndots:2 search home.test$'
    eventually mentions "$MOUNT/services/pod" '^10\..*:84$'
    echo restart app >pod/allocs/main.0/ctl
    eventually noted 2 'pod http'
    eventually serves pod http 'app 83'
    serves pod side 'app 83'
    engine_stop
}
