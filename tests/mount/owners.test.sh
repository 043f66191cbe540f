# shellcheck shell=bash disable=SC2016 # Tasks expand their own scripts.
# Whose tasks they are, and who may change them. The mount is open to the group of `nobody`.

readonly WHOAMI='note "$(id -un) $(id -Gn)"; touch local/mine "$NOMAD_ALLOC_DIR/ours" || exit; idle'

open_mount() {
    needs_root
    daemon_restart --group "$(id -gn nobody)"
}

test_tasks_run_as_the_owner_of_the_directory() {
    needs_root
    mkdir web
    chown daemon web
    deploy web "$WHOAMI"
    eventually prints "daemon $(id -Gn daemon)" notes
    eventually test -e web/allocs/main.0/tasks/app/dir/local/mine
}

test_a_member_of_the_group_runs_jobs_as_itself() {
    open_mount
    spec web "$WHOAMI" >"$WORK/web.hcl"
    as nobody mkdir web
    as nobody cp "$WORK/web.hcl" web/spec
    settle web
    eventually prints "nobody $(id -Gn nobody)" notes
    refused EPERM as nobody chown root web
    as nobody rm -r web
}

test_only_a_root_owned_job_may_name_another_user() {
    open_mount
    deploy roots "$WHOAMI" task.user=daemon
    eventually prints "daemon $(id -Gn daemon)" notes

    spec web idle task.user=root >"$WORK/web.hcl"
    as nobody mkdir web
    not as nobody cp "$WORK/web.hcl" web/spec
    mentions web/error user
    health_is web empty
}

# page_is JOB STATUS DIRECTIVE [SETTING...]: of a file in local/, from nginx.
page_is() {
    deploy "$1" 'echo hello >local/page
        echo "'"$3"' daemon off; pid $PWD/pid; events {} http { access_log off;
            $(printf "%s_temp_path $PWD/tmp; " client_body proxy fastcgi uwsgi scgi)
            server { listen 127.0.0.1:$NOMAD_PORT_http; root $NOMAD_TASK_DIR; } }" >conf
        exec nginx -e stderr -c "$PWD/conf"' 'group+=network {' 'group+=port "http" {}' 'group+=}' "${@:4}"
    eventually prints "$2" curl -s --noproxy '*' -o /dev/null -w '%{http_code}' \
        "127.0.0.1:$(jq '.ports[0].number' "$1/allocs/main.0/status.json")/page"
}

test_workers_that_drop_root_cannot_enter_the_tasks_folder() {
    needs_root
    page_is dropped 403 ''
    page_is named 200 '' task.user=nobody
    page_is kept 200 'user root;'
}

test_others_cannot_use_the_mount() {
    open_mount
    as nobody cat ../summary >/dev/null
    refused EACCES as daemon cat "$MOUNT/summary"
    refused EACCES as daemon mkdir "$MOUNT/jobs/web"
}

test_no_mode_lets_another_user_change_the_spec_or_remove_the_job() {
    open_mount
    deploy web idle
    chmod 777 web
    chmod 666 web/spec
    spec web idle env.RELEASE=v2 >"$WORK/other.hcl"
    not as nobody cp "$WORK/other.hcl" web/spec
    as nobody cp "$WORK/other.hcl" web/other.tmp
    not as nobody mv web/other.tmp web/spec
    not mv web/other.tmp web/spec
    refused EPERM as nobody rmdir web
    cmp web/spec "$WORK/web.hcl"
}

test_chown_of_count_delegates_only_scaling() {
    open_mount
    deploy web idle
    refused EACCES as nobody bash -c 'echo 2 >web/count'
    chown nobody web/count
    as nobody bash -c 'echo 2 >web/count'
    holds web/count 2
    mentions web/events nobody
    refused EACCES as nobody touch web/paused
    refused EACCES as nobody bash -c 'echo restart >web/ctl'
}

test_what_quotes_the_spec_is_as_private_as_the_spec() {
    open_mount
    deploy web idle
    chmod 600 web/spec
    local file
    for file in spec versions/0/spec error deployment/cause allocs/main.0/stdout; do
        refused EACCES as nobody cat "web/$file"
    done
    prints healthy as nobody head -n 1 web/deployment/status
}

test_a_task_owns_nothing_in_the_state_folder_but_its_own_folders() {
    needs_root
    mkdir web
    chown nobody web
    deploy web 'echo output; note "$PWD"; note "$NOMAD_ALLOC_DIR"; idle'
    eventually noted 2 /
    local folders
    mapfile -t folders < <(notes)
    prints '' find "$STATE" \( -path "${folders[0]}" -o -path "${folders[1]}" \) -prune -o \
        ! -type l \( -user nobody -o -perm /022 \) -print
}

test_a_task_starts_although_its_user_cannot_reach_the_state_folder() {
    needs_root
    daemon_stop
    mkdir -m 700 "$WORK/private" "$WORK/private/state"
    STATE=$WORK/private/state
    daemon_start
    mkdir web
    chown nobody web
    deploy web 'touch local/made && note "$(id -un)"; idle'
    eventually noted 1 nobody
    mentions web/allocs/main.0/stderr 'closed to this task'
    prints 711 stat -c %a "$STATE"
}
