# shellcheck shell=bash
# shellcheck disable=SC2016 # Scripts are expanded by their tasks, and ${...} by jobfs.
# Ports, services/ and checks.

readonly HTTPD='exec busybox httpd -f -p "$NOMAD_ADDR_http" -h "$OUT"'

# offering NAME [CHECK_LINE...]: a setting that gives the group a port and a service on it.
offering() {
    echo 'group+=network {'
    printf 'port "http" {\n%s\n}\n}\n' "${STATIC:+static = $STATIC}"
    printf 'service {\nname = "%s"\nport = "http"\n' "$1"
    (($# == 1)) || printf '%s\n' 'check {' 'interval = "1s"' 'timeout = "1s"' "${@:2}" '}'
    echo '}'
}

test_each_alloc_gets_a_port_of_its_own_and_is_listed() {
    daemon_restart --address 127.0.0.7
    deploy web 'note "$NOMAD_ADDR_http $NOMAD_IP_http:$NOMAD_PORT_http"; idle' group.count=3 \
        meta.tier=front "$(offering '${NOMAD_JOB_NAME}-${NOMAD_META_tier}')"
    eventually noted 3 '^(127\.0\.0\.7:[23][0-9]{4}) \1$'
    prints "$(notes | cut -d ' ' -f 1 | sort -u)" cat ../services/web-front
    prints_lines 3 cat ../services/web-front

    local listed
    listed=$(cat ../services/web-front)
    daemon_kill
    daemon_start --address 127.0.0.7
    holds ../services/web-front "$listed"
}

test_a_static_port_passes_from_one_version_to_the_next() {
    needs_namespace
    local port
    port=$(STATIC=8080 offering web 'type = "tcp"')
    deploy web "$HTTPD" "$port" restart.attempts=0 group.shutdown_delay=200ms
    deploy web "$HTTPD # 2" "$port" restart.attempts=0
    holds ../services/web 127.0.0.1:8080
    not grep -E 'exited|failed' web/events

    submit rival idle "$(STATIC=8080 offering rival)"
    await rival blocked
    mentions rival/deployment/status 'port'
    rm -r web
    await rival healthy
}

test_an_http_check_gates_the_rollout_and_the_listing() {
    submit web "$HTTPD" "$(offering web 'type = "http"' 'path = "/ready"')"
    eventually mentions web/deployment/status 'HTTP status 404'
    health_is web progressing
    holds ../services/web ''

    touch "$OUT/ready"
    settle web
    curl -fsS --noproxy '*' "$(cat ../services/web)/ready"

    # A new daemon neither forgets that, nor stops looking.
    daemon_kill
    daemon_start
    health_is web healthy
    prints_lines 1 cat ../services/web
    rm "$OUT/ready"
    await web degraded
    mentions web/deployment/status 'check "http check 1" fails: HTTP status 404'
    holds ../services/web ''
    touch "$OUT/ready"
    await web healthy
}

test_a_version_whose_check_fails_is_reverted() {
    local update=(group.count=2 update.auto_revert=true update.healthy_deadline=1500ms
        update.progress_deadline=2s task.kill_timeout=1s)
    deploy web "$HTTPD" "$(offering web 'type = "tcp"')" group.count=2 update.auto_revert=true
    submit web idle "$(offering web 'type = "tcp"')" "${update[@]}"
    eventually mentions web/deployment/status 'nothing listens on its port'
    prints_lines 1 cat ../services/web
    refused ECANCELED cat web/versions/1/wait
    mentions web/deployment/cause 'asked: a TCP connection to the port http$' NOMAD_PORT_http

    # A check that changes in place has to prove itself too.
    eventually prints_lines 2 cat ../services/web
    submit web "$HTTPD" "$(offering web 'type = "http"' 'path = "/missing"' \
        'failures_before_critical = 2')" "${update[@]}"
    refused ECANCELED cat web/versions/2/wait
    mentions web/deployment/cause '^version 2 failed.*HTTP status 404' \
        'check "http check 1" of the service web asked: GET /missing on the port http$'
    eventually prints_lines 2 cat ../services/web

    deploy web idle "$(offering web 'type = "tcp"')" update.health_check=task_states
    holds ../services/web ''
}

test_cause_says_what_a_failing_check_asks() {
    local address
    submit web "$HTTPD" "$(offering web 'type = "http"' 'path = "/${NOMAD_GROUP_NAME}/typo"')"
    eventually mentions web/allocs/main.0/status '; check "http check 1": HTTP status 404$'
    address=$(jq -r '.ports[0] | "\(.address):\(.number)"' web/allocs/main.0/status.json)
    mentions web/deployment/cause "^  check \"http check 1\" asks: GET http://$address/main/typo\$"
    not grep NOMAD_PORT web/deployment/cause
    not grep typo web/{events,status*,deployment/status*} web/allocs/main.0/{status*,events}

    submit deaf idle "$(offering deaf 'type = "tcp"')"
    eventually mentions deaf/deployment/status 'nothing listens on its port'
    address=$(jq -r '.ports[0] | "\(.address):\(.number)"' deaf/allocs/main.0/status.json)
    mentions deaf/deployment/cause "asks: a TCP connection to $address\$" \
        "must listen there; .*NOMAD_PORT_http\$"
}

test_a_bad_check_empties_the_service_unless_tasks_are_replaced() {
    local job=(web "$HTTPD" group.count=2 update.auto_revert=true) typo
    typo=$(offering web 'type = "http"' 'path = "/typo"')
    deploy "${job[@]}" "$(offering web 'type = "http"' 'path = "/notes"')"
    not grep 'no healthy instance' web/status web/deployment/cause
    submit "${job[@]}" "$typo"
    eventually holds ../services/web ''
    mentions web/status '^service web has no healthy instance'
    mentions web/deployment/cause '^service web has no healthy instance'
    echo fail >web/ctl
    eventually prints 2 jq .counts.healthy web/deployment/status.json

    submit "${job[@]}" "$typo" env.CHECKS=2
    eventually mentions web/deployment/status 'HTTP status 404'
    prints_lines 1 cat ../services/web
    not grep 'no healthy instance' web/status web/deployment/cause
}

test_no_rollout_waits_for_the_check_of_a_hook_that_is_done() {
    local hook tasks=()
    for hook in prestart poststop; do
        tasks+=("group+=$(task_block $hook true "task+=lifecycle { hook = \"$hook\" }" \
            'task+=service {' "task+=name = \"$hook\"" 'task+=check {' 'task+=type = "script"' \
            'task+=command = "false"' 'task+=interval = "1s"' 'task+=timeout = "1s"' \
            'task+=}' 'task+=}')")
    done
    deploy web idle "${tasks[@]}"
    health_is web healthy
    not grep 'no healthy instance' web/status
}

test_an_http_check_sends_what_it_is_told_to() {
    local server='while true; do
        printf "HTTP/1.0 204 Fine\r\n\r\n" | busybox nc -l -p "$NOMAD_PORT_http" >>"$OUT/notes"
    done'
    deploy web "$server" "$(offering web 'type = "http"' 'method = "POST"' 'body = "ping"' \
        'path = "/up?from=${NOMAD_GROUP_NAME}"' 'header {' 'X-Probe = ["a", "b"]' '}')"
    eventually mentions "$OUT/notes" '^POST /up\?from=main HTTP' '^X-Probe: a' '^X-Probe: b' '^ping'
}

test_a_script_check_runs_as_the_task_does() {
    local check='note "$GREETING $NOMAD_TASK_NAME ${PWD##*/}"; echo "no disk"
        exit "$(cat "$OUT/code")"'
    echo 2 >"$OUT/code"
    submit web idle env.GREETING=hello "$(offering web 'type = "script"' 'task = "app"' \
        'command = "/bin/sh"' "args = [\"$(script_file "$check")\"]")"
    eventually mentions web/deployment/status 'its script exited with code 2'
    mentions web/deployment/cause 'said: no disk' 'asks: /bin/sh .*/task-[0-9]+\.sh$'
    not grep 'no disk' web/{status,events,deployment/status} web/allocs/main.0/{status*,events}
    mentions "$OUT/notes" '^hello app app$'
    holds ../services/web ''

    # A warning is good enough for clients, but not for a rollout.
    echo 1 >"$OUT/code"
    eventually prints_lines 1 cat ../services/web
    health_is web progressing
    echo 0 >"$OUT/code"
    settle web
}

test_check_restart_restarts_a_task_that_hangs() {
    touch "$OUT/ready"
    deploy web "note started; $HTTPD" restart.attempts=1 \
        "$(offering web 'type = "http"' 'path = "/ready"' 'check_restart {' 'limit = 2' \
            'grace = "0s"' '}')"
    noted 1 started
    local alloc
    alloc=$(alloc_id web main.0)
    rm "$OUT/ready"
    eventually word_is "../allocs/$alloc/status" failed
    noted 2 started
    mentions "../allocs/$alloc/events" 'limit of its check_restart' \
        'because it was unhealthy.*restart 1 of 1'
}

test_an_alloc_leaves_its_service_before_its_shutdown_delay() {
    deploy web "$HTTPD" "$(offering web 'type = "tcp"')" group.shutdown_delay=1h
    local address
    address=$(cat ../services/web)
    echo 0 >web/count
    holds ../services/web ''
    throughout 300 curl -fsS --noproxy '*' "$address/notes"
    kill "$(job_pids web)"
}

test_tasks_with_ports_restart_in_turn_for_a_new_address() {
    daemon_restart --address 127.0.0.7
    deploy portless idle
    submit work 'note work; idle' job.type=batch 'group+=network {' 'group+=port "http" {}' 'group+=}'
    deploy web "$HTTPD" group.count=2 restart.attempts=0 "$(offering web 'type = "tcp"')"
    eventually noted 1 work
    local others address
    others=$(job_pids portless && job_pids work)

    daemon_restart --address 127.0.0.8
    eventually prints 2 grep -c "its node's address has changed" web/events
    await web healthy
    prints 2 grep -c '^127\.0\.0\.8:' ../services/web
    while read -r address; do
        curl -fsS --noproxy '*' "$address/notes" >/dev/null
    done <../services/web
    mentions web/allocs/main.0/events 'has the address 127.0.0.7, and its node now 127.0.0.8'
    prints "$others" eval 'job_pids portless && job_pids work'
}

test_an_alloc_that_waits_for_its_turn_at_a_new_address_says_so() {
    daemon_restart --address 127.0.0.7
    deploy web '[ "$NOMAD_IP_http" = 127.0.0.7 ] || exit 1; idle' group.count=2 restart.delay=1h \
        restart.interval=24h "$(offering web)"
    daemon_restart --address 127.0.0.8
    eventually mentions web/events 'exited with code 1'
    local spared # Whichever is reported first goes first.
    spared=$(grep -L 'exited with code 1' web/allocs/main.[01]/events)
    spared=${spared%/events}
    mentions "$spared/status" "its node's address has changed; it waits for its turn"
    mentions web/deployment/status '1 alloc will restart for a new address'

    daemon_restart --address 127.0.0.7
    eventually not grep 'address has changed' "$spared/status"
    runs web 1
}
