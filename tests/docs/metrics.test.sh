# shellcheck shell=bash
# shellcheck disable=SC2016 # A task's shell expands its script.
# docs/metrics.md, against what a real metrics.prom has.

# shellcheck source=tests/docs/lib.sh
. "$SOURCE/tests/docs/lib.sh"

test_metrics_and_alerts() {
    command -v promtool >/dev/null || skip "promtool is not installed"
    deploy web '[ -e "$OUT/gate.crash" ] || idle; exit 1' \
        restart.attempts=4 restart.mode=fail reschedule.delay=1h
    deploy once true job.type=batch
    deploy backup true job.type=batch 'job+=periodic { crons = ["0 0 1 1 * 2099"] }'
    echo launch now >backup/ctl
    cat backup/runs/now/wait >/dev/null
    cp ../metrics.prom "$WORK/calm.prom"

    open_gate crash
    kill -KILL "$(task_pid web main.0)"
    eventually word_is web/allocs/main.0/status failed
    cp ../metrics.prom "$WORK/troubled.prom"

    cd "$WORK" || return
    prints "$(docs_py metrics names)" sort <(awk '$2 == "TYPE" { print $3 }' calm.prom)
    docs_py metrics alerts calm.prom troubled.prom >alerts.yml
    promtool test rules alerts.yml
}
