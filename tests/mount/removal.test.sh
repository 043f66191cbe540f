# shellcheck shell=bash
# Removing a job with ordinary tools.

readonly REMOVERS=('rm -r web' 'rm -rf web' 'busybox rm -r web' 'find web -delete' 'rmdir web'
    'rm -r web/* && rmdir web')

test_every_tool_removes_a_running_job() {
    local remover
    for remover in "${REMOVERS[@]}"; do
        deploy web idle group.count=2
        eval "$remover"
        prints '' ls
        eventually runs web 0
    done
    daemon_restart
    prints '' ls
}

test_no_tool_starts_a_paused_job_on_its_way() {
    local remover
    for remover in "${REMOVERS[@]}"; do
        mkdir web
        touch web/paused
        submit web 'note started; idle'
        eval "$remover"
        throughout 400 noted 0 started
    done
}

test_a_removal_that_stops_halfway_leaves_the_job_paused() {
    mkdir web
    echo maintenance >web/paused
    submit web 'note started; idle'
    rm web/spec web/paused
    eventually test -e web/spec
    eventually holds web/paused maintenance
    health_is web paused
    noted 0 started
}

test_emptying_the_directory_leaves_the_job_running() {
    deploy web idle
    local pid
    pid=$(job_pids web)
    rm -r web/*
    eventually cmp web/spec "$WORK/web.hcl"
    await web healthy
    prints "$pid" job_pids web
}

test_a_new_job_of_the_same_name_starts_afresh() {
    deploy web idle
    echo 3 >web/count
    deploy web idle env.RELEASE=v2
    rm -r web
    mkdir web
    health_is web empty
    deploy web idle
    holds web/version 0
    runs web 1
}

test_a_guarded_removal_spares_a_job_that_has_changed() {
    mkdir web
    local revision
    revision=$(cat web/revision)
    deploy web idle
    refused ESTALE rmdir "web@$revision"
    mentions web/error "^jobs/web@$revision: revision is $(cat web/revision) now"
    health_is web healthy
    prints web ls
    refused EPERM touch "web@$revision/spec"
    rmdir "web@$(cat web/revision)"
    prints '' ls
    eventually runs web 0
    refused ENOENT rmdir web@1
}
