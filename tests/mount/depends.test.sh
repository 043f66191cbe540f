# shellcheck shell=bash disable=SC2016 # Tasks expand their own words.
# depends_on: what it holds back, what a status says meanwhile, and cycles.

# needs JOB CONDITION: a setting for `spec`.
needs() {
    echo "job+=depends_on \"$1\" { condition = \"$2\" }"
}

test_an_api_starts_once_its_database_is_healthy() {
    submit api 'note api; idle' "$(needs db healthy)"
    mentions api/deployment/status '^waiting$' 'the job db to be healthy \(there is no such job\)'
    mentions ../summary '^api .* waiting .*; waits for the job db to be healthy \(there is no'
    submit db 'note db; idle' update.min_healthy_time=1m
    eventually noted 1 db
    daemon_kill
    daemon_start
    mentions api/deployment/status '^waiting$' 'the job db to be healthy \(it is progressing\)'
    noted 0 api
    deploy db 'note db again; idle'
    settle api
    prints $'db\ndb again\napi' notes

    # What has started goes on and scales without it. A new version does not.
    touch db/paused
    echo 2 >api/count
    settle api
    local pids
    pids=$(job_pids api)
    submit api 'note new; idle' "$(needs db healthy)"
    eventually mentions api/deployment/status '^waiting$' '\(it is paused\)'
    prints "$pids" job_pids api
    rm db/paused
    settle api
    eventually noted 2 new
}

test_a_failed_migration_holds_a_service_and_a_queue() {
    submit migrate 'gate go; test -e "$OUT/fixed"' job.type=batch restart.attempts=0 \
        reschedule.attempts=0
    submit web 'note web; idle' "$(needs migrate complete)"
    submit mail 'note mail' job.type=batch 'job+=parameterized {}' "$(needs migrate complete)"
    echo dispatch a >mail/ctl
    open_gate go
    await migrate failed
    local file
    for file in web/deployment/status mail/deployment/status mail/runs/a/status; do
        eventually mentions $file '^(waiting|pending)$' 'migrate to be complete \(it has failed\)'
    done
    noted 0 .
    touch "$OUT/fixed"
    echo retry >migrate/ctl
    settle web
    timeout "$PATIENCE_S" cat mail/runs/a/wait >/dev/null
    eventually noted 2 'web|mail'
}

test_a_cycle_is_refused_by_its_path() {
    submit a idle "$(needs b healthy)"
    submit b idle "$(needs c healthy)"
    refused EINVAL submit c idle "$(needs a healthy)"
    mentions c/error 'cycle: c -> a -> b -> c$'
    refused EINVAL submit c idle "$(needs c healthy)"
    mentions c/error 'cannot depend on itself'
    deploy c idle
    settle a
}
