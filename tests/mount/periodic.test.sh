# shellcheck shell=bash disable=SC2016 # Tasks expand their own words.
# Periodic jobs: ticks, overlap, catching up, and a backup that has stopped working.

readonly EACH_SECOND='cron = "* * * * * * *"'

# periodic JOB SCRIPT RULES [SETTING...]: RULES are the lines of `periodic`.
periodic() {
    submit "$1" "$2" job.type=batch restart.attempts=0 reschedule.attempts=0 \
        "job+=periodic {"$'\n'"$3"$'\n}' "${@:4}"
}

# launches JOB FIELD
launches() {
    jq -r ".launches.$2" "$MOUNT/jobs/$1/deployment/status.json"
}

run_names() {
    find "$MOUNT/jobs/$1/runs/" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort
}

# crons_at SECOND...: a schedule of just those instants.
crons_at() {
    echo "crons = [$(printf '@%s\n' "$@" | date -uf - '+"%S %M %H %d %m * %Y",')]"
}

is_past() {
    ((EPOCHSECONDS > $1))
}

test_prohibit_overlap_holds_across_a_crash() {
    periodic backup 'note "$JOBFS_RUN"; gate done' "$EACH_SECOND"$'\nprohibit_overlap = true'
    eventually noted 1 .
    daemon_kill
    daemon_start
    local first later
    first=$(notes)
    later=$(date -ud '1 second' +%Y%m%dT%H%M%SZ)
    eventually awk -v later="$later" '/is skipped/ && $5 >= later { n++ } END { exit !n }' backup/events
    prints "$first" notes
    prints "$first" run_names backup
    mentions backup/deployment/status '^degraded$' "the run $first had not ended"
    mentions backup/runs/latest/status '^running$' '^launched by the schedule'
    refused EINVAL put backup/ctl launch
    mentions backup/error "prohibit_overlap .* cancel to runs/$first/ctl"
    mentions ../summary '^backup .* degraded .*; a launch was skipped; no success yet'

    open_gate 'done'
    eventually not noted 1 .
    noted 1 "$first"
}

test_missed_ticks_make_one_run_or_none() {
    local start=$((EPOCHSECONDS + 3)) job
    local missed=($((start + 1)) $((start + 2)) $((start + 3))) next=$((start + 6))
    for job in once paused; do
        periodic $job true "$(crons_at "${missed[@]}" $next)"
        periodic $job-skip true "$(crons_at "${missed[@]}" $next)"$'\ncatch_up = "skip"'
    done
    touch paused/paused paused-skip/paused
    daemon_kill
    not is_past $start || skip "the machine was too slow to set the case up"
    eventually is_past "${missed[2]}"
    daemon_start
    prints '' run_names paused
    rm paused/paused paused-skip/paused
    eventually mentions paused-skip/events 'is skipped: it was missed'
    not is_past $((next - 1)) || skip "the machine was too slow to resume in time"
    mentions once-skip/deployment/status '^degraded$' 'catch_up is "skip"'
    health_is paused-skip healthy

    local names
    mapfile -t names < <(printf '@%s\n' "${missed[2]}" $next | date -uf - +%Y%m%dT%H%M%SZ)
    for job in once paused; do
        eventually word_is "$job/runs/${names[1]}/status" complete
        eventually word_is "$job-skip/runs/${names[1]}/status" complete
        prints "${names[0]}"$'\n'"${names[1]}" run_names $job
        prints "${names[1]}" run_names $job-skip
    done
    mentions once/events "launches the run ${names[0]}, late"
    mentions once-skip/deployment/status '^healthy$' '^next launch: none; the schedule is over$'
}

# Clocks go from 02:00 EST to 03:00 EDT on 8 March 2099, which is at 07:00 UTC.
test_the_spring_change_in_new_york_is_not_left_out() {
    periodic nightly true $'cron = "0,30 2 8 3 * 2099"\ntime_zone = "America/New_York"'
    prints 2099-03-08T07:00:00.000Z launches nightly next_launch_at
    mentions nightly/deployment/status '^next launch: .*03:00.* EDT'
    mentions ../summary '^nightly .*no success yet; next launch 2099-03-08T07:00:00Z$'
}

test_a_backup_that_fails_is_easy_to_notice() {
    periodic backup 'gate "$JOBFS_RUN"; [ ! -e "$OUT/full" ] || { echo disk full >&2; exit 3; }' \
        'cron = "0 0 1 1 * 2099"'
    echo launch good >backup/ctl
    eventually word_is backup/runs/good/status running
    python3 - backup/runs/good/status "$OUT/gate.good" <<'PYTHON'
import os, select, sys
status = os.open(sys.argv[1], os.O_RDONLY)
poll = select.poll()
poll.register(status, select.POLLPRI)
os.read(status, 65536)
open(sys.argv[2], "w").close()
while True:
    assert poll.poll(30000), "no news of the run"
    if os.pread(status, 65536, 0).startswith(b"complete"):
        break
PYTHON
    local success
    success=$(jq -r .ended_at backup/runs/good/status.json)

    touch "$OUT/full"
    echo launch >backup/ctl
    open_gate "$(readlink backup/runs/latest)"
    refused ECANCELED timeout "$PATIENCE_S" cat backup/runs/latest/wait
    echo launch good >backup/ctl
    daemon_restart
    health_is backup degraded
    prints "$success" launches backup last_success_at
    prints 3 launches backup last_run.exit_code
    mentions ../summary '^backup .* degraded .*failed with exit code 3; last success .*; next launch 2099'
    mentions backup/runs/latest/status '^failed$' '^exit code 3$'
    holds backup/runs/latest/stderr 'disk full'
    mentions backup/deployment/cause 'disk full'

    touch backup/paused
    refused EINVAL put backup/ctl launch
    mentions backup/error 'the job is paused'
    prints null launches backup next_launch_at
    echo 0 >backup/count
    rm backup/paused
    refused EINVAL put backup/ctl launch
    mentions backup/error 'count is 0'
    refused EINVAL put backup/ctl 'dispatch a'
    mentions backup/error 'this one takes launch'
    prints_lines 2 run_names backup
}

test_a_schedule_that_cannot_work_is_refused() {
    refused EINVAL periodic backup true 'cron = "0 0 30 2 *"'
    mentions backup/error '^spec:[0-9:]+ cron: it never fires'
    refused EINVAL periodic backup true 'cron = "0 0 32 1 *"'
    mentions backup/error '^spec:[0-9:]+ cron: .*day'
    refused EINVAL periodic backup true "$EACH_SECOND"$'\ntime_zone = "Europe/Berln"'
    mentions backup/error 'did you mean "Europe/Berlin"'
    health_is backup empty
}
