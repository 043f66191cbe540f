# shellcheck shell=bash
# shellcheck disable=SC2016 # Scripts are expanded by their tasks, and ${...} by jobfs.
# Templates and secrets, as tasks get them.

readonly PASSWORD='{{ with nomadVar "nomad/jobs/web" }}{{ .password }}{{ end }}'

# template DESTINATION TEXT [LINE...]: a setting that gives the task one.
template() {
    printf 'task+=template {\ndestination = "%s"\nsplay = "0s"\ndata = <<EOT\n%s\nEOT\n' "$1" "$2"
    printf '%s\n' "${@:3}" '}'
}

# served CHECK_LINE...: a setting that gives the group the service "web", with that check.
served() {
    printf '%s\n' 'group+=network {' 'port "http" {}' '}' 'service {' 'name = "web"' 'port = "http"' \
        'check {' 'interval = "1s"' "$@" '}' '}'
}

# checked_by SCRIPT: the same, with a script.
checked_by() {
    served 'type = "script"' 'task = "app"' 'timeout = "60s"' 'command = "/bin/sh"' \
        "args = [\"$(script_file "$1")\"]"
}

own_file() {
    echo "$MOUNT/jobs/web/allocs/main.0/tasks/app/dir/$1"
}

test_templates_become_files_and_variables() {
    deploy web 'note "$(cat local/a/b.txt) $(cat ../alloc/shared) $GREETING $BOTH"; idle' \
        meta.tier=front env.GREETING=lost 'env.BOTH=${GREETING}!' \
        "$(template local/a/b.txt '{{ meta "tier" }}-{{ env "node.datacenter" }}' 'perms = "640"')" \
        "$(template '${NOMAD_ALLOC_DIR}/shared' '[[ add 1 2 ]]' 'left_delimiter = "[["' \
            'right_delimiter = "]]"')" \
        "$(template secrets/env 'GREETING="hello {{ env "NOMAD_ALLOC_INDEX" }}"' 'env = true')"
    eventually prints 'front-dc1 3 hello 0 hello 0!' notes
    prints 640 stat -c %a "$(own_file local/a/b.txt)"
}

test_a_label_with_a_dash_is_spelled_as_in_nomad() {
    local text='{{ env "NOMAD_ADDR_a_b" }} {{ env "NOMAD_HOST_ADDR_a-b" }} {{ env "my-name" }}'
    deploy web 'cat local/a' job.type=batch env.my-name=kept "$(template local/a "$text")" \
        $'group+=network {\nport "a-b" {}\n}'
    mentions web/allocs/main.0/stdout '^([0-9.]+:[0-9]+) \1 kept$'
}

test_a_template_can_be_the_command() {
    deploy web '' job.type=batch config.command=local/run.sh \
        "$(template local/run.sh $'#!/bin/sh\necho {{ "ran" | toUpper }}')"
    holds web/allocs/main.0/stdout RAN
}

test_a_task_waits_for_its_secret() {
    submit web 'note "$(cat local/password) $(cat "$NOMAD_SECRETS_DIR/password")"; idle' \
        "$(template local/password "<$PASSWORD>")"
    eventually mentions web/deployment/status 'waiting for a secret'
    noted 0 .
    echo hunter2 >web/secrets/password
    settle web
    eventually prints '<hunter2> hunter2' notes
    prints 600 stat -c %a "$(own_file secrets/password)"
    prints "$MOUNT/jobs/web/secrets/password" grep -rl hunter2 "$MOUNT"

    touch web/paused
    eventually not test -e "$STATE"/allocs/*/work/app/secrets
}

test_restarts_for_a_change_keep_within_max_parallel() {
    mkdir web
    echo one >web/secrets/password
    # With a check, an alloc is down until it has passed its gate.
    open_gate one
    deploy web 'note "up $PASSWORD"; gate "$PASSWORD"; exec busybox httpd -f -p "$NOMAD_ADDR_http"' \
        group.count=4 update.max_parallel=2 \
        "$(template secrets/env "PASSWORD=$PASSWORD" 'env = true')" \
        "$(served 'type = "tcp"' 'timeout = "1s"')"
    echo two >web/secrets/password
    eventually noted 2 'up two'
    throughout 500 noted 2 'up two'
    health_is web progressing
    prints_lines 2 cat ../services/web

    # The rest of the round survives the daemon, and nothing restarts twice.
    daemon_kill
    daemon_start
    open_gate two
    eventually noted 4 'up two'
    settle web
    throughout 300 noted 8 up
    holds web/version 0
}

test_tasks_that_list_each_other_come_to_rest() {
    local peers='{{ len (nomadService "web") }}'
    open_gate check
    submit web 'trap "gate stop; exit 0" INT; note "sees $PEERS"; serve' group.count=2 \
        update.max_parallel=2 task.kill_timeout=30s "$(checked_by 'gate check')" \
        "$(template secrets/env "PEERS=$peers" 'env = true')" \
        "$(template local/serving "$peers" 'change_mode = "noop"')"
    open_gate stop
    eventually noted 2 'sees 2'
    settle web
    eventually holds "$(own_file local/serving)" 2

    # While one restarts, only a template that restarts nothing misses it, under any daemon.
    local starts
    starts=$(notes | wc -l)
    rm "$OUT"/gate.{stop,check}
    echo restart >web/allocs/main.1/ctl
    eventually holds "$(own_file local/serving)" 1
    daemon_kill
    daemon_start
    open_gate stop
    eventually noted 3 'sees 2'
    open_gate check
    eventually holds "$(own_file local/serving)" 2
    settle web

    # So it is if the daemon had no time to report the restart.
    rm "$OUT/gate.stop"
    echo restart >web/allocs/main.1/ctl
    daemon_kill
    daemon_start
    eventually holds "$(own_file local/serving)" 1
    open_gate stop
    eventually noted 4 'sees 2'
    settle web
    throughout 300 noted $((starts + 2)) sees

    # One that fails is missed.
    rm "$OUT/gate.check"
    kill -KILL "$(task_pid web main.1)"
    eventually holds "$(own_file secrets/env)" PEERS=1
}

test_a_check_keeps_the_variables_that_its_task_started_with() {
    mkdir web
    echo one >web/secrets/password
    deploy web idle "$(checked_by 'note "checked $PASSWORD"')" \
        "$(template secrets/env "PASSWORD=$PASSWORD" 'env = true' 'change_mode = "noop"')"
    echo two >web/secrets/password
    eventually holds "$(own_file secrets/env)" PASSWORD=two
    : >"$OUT/notes"
    eventually mentions "$OUT/notes" checked
    daemon_kill
    noted 0 'checked (two)?$'
    : >"$OUT/notes"
    daemon_start
    eventually mentions "$OUT/notes" checked
    noted 0 'checked (two)?$'

    echo restart >web/ctl
    eventually mentions "$OUT/notes" 'checked two'
}

test_a_change_signals_runs_a_script_or_does_nothing() {
    mkdir web
    echo one >web/secrets/password
    deploy web 'trap "note signal \$(cat local/a)" USR1; note up; serve' \
        "$(template local/a "$PASSWORD" 'change_mode = "signal"' 'change_signal = "SIGUSR1"')" \
        "$(template local/b "$PASSWORD" 'change_mode = "script"' 'change_script {' \
            'command = "/bin/sh"' "args = [\"$(script_file 'note script "$(cat local/b)"')\"]" '}')" \
        "$(template local/c "$PASSWORD" 'change_mode = "noop"')" \
        "$(template local/d "$PASSWORD" 'once = true')" \
        "$(template local/e '{{ timestamp "unix" }}')"
    eventually noted 1 up
    echo two >web/secrets/password
    eventually noted 2 '(signal|script) two'
    holds "$(own_file local/c)" two
    holds "$(own_file local/d)" one

    # Nor does a new daemon, a new time or another secret change anything.
    daemon_restart
    echo unread >web/secrets/other
    eventually test -e "$(own_file secrets/other)"
    throughout 1100 noted 3 .
}

test_a_secret_restarts_a_service_but_not_a_batch_run() {
    local script='note "$NOMAD_JOB_NAME has $(cd secrets && grep -r .)"; idle'
    deploy web "$script"
    submit report "$script" job.type=batch
    eventually noted 2 'has $'
    echo one | tee web/secrets/token >report/secrets/token
    eventually noted 1 'web has token:one'
    eventually holds report/allocs/main.0/tasks/app/dir/secrets/token one

    rm web/secrets/token
    eventually noted 2 'web has $'
    noted 1 report
}

test_a_wait_after_a_new_secret_covers_the_restarts() {
    local script='note "up $(cat local/a)"; exec busybox httpd -f -p "$NOMAD_ADDR_http"' version
    mkdir web
    echo 0 >web/secrets/password
    deploy web "$script" group.count=2 "$(served 'type = "tcp"' 'timeout = "1s"')" \
        "$(template local/a "$PASSWORD" | sed 's/"0s"/"500ms"/')"
    for version in 1 2; do
        echo $version >web/secrets/password
        settle web
        noted 2 "up $version"
    done
}

test_a_template_that_fails_says_where() {
    local never=(job.type=batch reschedule.attempts=0)
    refused EINVAL submit web true "${never[@]}" "$(template local/a '{{ key "a" }}')"
    mentions web/error 'line 1 of this template: key reads Consul'

    submit web 'note ran' "${never[@]}" "$(template local/a $'\n{{ nomadVar "nomad/jobs/other" }}')"
    await web failed
    mentions web/deployment/status 'template 1, line 2: '
    mentions web/allocs/main.0/stderr 'local/a'
    noted 0 ran
}

test_a_link_that_a_task_leaves_leads_no_template_out_of_its_folder() {
    submit web 'rm -r local/etc; ln -s "$OUT" local/etc; exit 1' job.type=batch \
        reschedule.attempts=0 "$(template local/etc/planted text)"
    await web failed
    mentions web/deployment/status 'symbolic link'
    test ! -e "$OUT/planted"
}
