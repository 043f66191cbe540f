# shellcheck shell=bash
# --watch. The jobs have a count of 0, so nothing runs.

readonly FOLDER=$WORK/folder
readonly PAST_ABSENCE_MS=2500
marks=0

# text JOB RELEASE
text() {
    spec "$1" idle group.count=0 "meta.release=$2"
}

# has JOB RELEASE
has() {
    mentions "$MOUNT/jobs/$1/spec" "release = \"$2\""
}

# Returns once the daemon has acted on all that was done to the folder so far.
caught_up() {
    local mark=m$((++marks))
    text zz "$mark" >"$FOLDER/zz.hcl"
    eventually has zz "$mark"
}

job_names() {
    local names=(*)
    echo "${names[*]}"
}

helper_pid() {
    pgrep -P "$(daemon_pid)" -f 'jobfs-watch folder'
}

test_the_latest_write_wins_also_across_restarts() {
    mkdir "$FOLDER"
    local job
    for job in overwritten removed edited deleted; do
        text $job one >"$FOLDER/$job.hcl"
    done
    text json one | "$JOBFS" inspect - >"$FOLDER/any name.json"
    for job in .hidden.hcl '#emacs.hcl' backup.hcl~ notes.txt; do
        echo junk >"$FOLDER/$job"
    done
    daemon_restart --watch "$FOLDER"
    caught_up
    prints 'deleted edited json overwritten removed zz' job_names
    mentions edited/events "wrote the watched $FOLDER/edited.hcl" 'registered version 0'
    holds ../error ''

    text overwritten by-hand >overwritten/spec
    rmdir removed
    touch "$FOLDER"/*
    mv "$FOLDER/overwritten.hcl" "$FOLDER/renamed.nomad"
    caught_up
    daemon_stop
    text edited two >"$FOLDER/edited.hcl"
    rm "$FOLDER/deleted.hcl"
    daemon_start --watch "$FOLDER/./" --watch-prune
    eventually test ! -e deleted
    has edited two
    has overwritten by-hand
    test ! -e removed

    text overwritten two >"$FOLDER/renamed.nomad"
    text removed two >"$FOLDER/removed.hcl"
    eventually has overwritten two
    eventually has removed two

    daemon_restart --watch "$FOLDER"
    rm "$FOLDER/edited.hcl"
    eventually mentions edited/events 'no longer has it'
    has edited two
}

test_a_bad_file_is_reported_and_stops_nothing_else() {
    mkdir "$FOLDER"
    text web one >"$FOLDER/web.hcl"
    daemon_restart --watch "$FOLDER"
    eventually has web one
    printf 'job "web" {\n  tpye = "batch"\n}\n' >"$FOLDER/web.hcl"
    text web two >"$FOLDER/a-twin.hcl"
    mkfifo "$FOLDER/fifo.hcl"
    ln -s /dev/zero "$FOLDER/device.hcl"
    ln -s "$MOUNT/jobs/web/deployment/wait.failed" "$FOLDER/inward.hcl"
    ln -s loop.hcl "$FOLDER/loop.hcl"
    text odd one >"$FOLDER/odd"$'\n.hcl'
    truncate -s 1T "$FOLDER/huge.hcl"
    spec zone true job.type=batch $'job+=periodic {\ncron = "@daily"\ntime_zone = "Europe/Berln"\n}' \
        >"$FOLDER/zone.hcl"
    caught_up
    test ! -e zone
    eventually mentions ../error "^$FOLDER/web.hcl:2:3: " 'a-twin.hcl: the job web comes from web.hcl' \
        'fifo.hcl: .*not a regular' 'device.hcl: ' 'inward.hcl: .*into the mount' \
        'loop.hcl: Too many' 'huge.hcl: .*1 MiB' 'odd\\n.hcl .*not printable' \
        'zone.hcl:.*did you mean "Europe/Berlin"'
    mentions web/error "^$FOLDER/web.hcl:2:3: "
    prints spec jq -r .refused web/status.json
    mentions web/status 'watched file was refused'
    mentions web/deployment/status 'watched file was refused'
    has web one
    caught_up
    prints_lines 1 grep 'was refused (EINVAL): .*web.hcl:1:1: ' web/events

    rm "$FOLDER"/{a-twin,fifo,device,inward,loop,huge,odd?,zone}.hcl
    text web one >"$FOLDER/web.hcl"
    eventually holds ../error ''
    holds web/error ''
    prints null jq -r .refused web/status.json

    # A text that is valid so far, and that its writer has not closed.
    exec 3>"$FOLDER/web.hcl"
    text web three >&3
    caught_up
    has web one
    exec 3>&-
    eventually has web three

    local status=0
    "$JOBFS" mount "$WORK/second" --watch "$WORK/second/jobs" --state-dir "$WORK/unused" \
        2>"$WORK/complaint" || status=$?
    test $status -eq 1
    mentions "$WORK/complaint" 'inside the mount point'
}

test_pruning_takes_only_what_was_deleted() {
    mkdir "$FOLDER"
    local job
    for job in deleted relabelled replaced invalid renamed garbled remade; do
        text $job one >"$FOLDER/$job.hcl"
    done
    daemon_restart --watch "$FOLDER" --watch-prune
    caught_up
    text replaced twin >"$FOLDER/twin.hcl"
    rmdir remade
    submit remade idle group.count=0
    caught_up

    mv "$FOLDER/replaced.hcl" "$FOLDER/replaced.hcl~"
    caught_up
    text replaced two >"$FOLDER/replaced.hcl"
    : >"$FOLDER/invalid.hcl"
    mv "$FOLDER/renamed.hcl" "$FOLDER/other.hcl"
    mv "$FOLDER/garbled.hcl" "$FOLDER/junk.hcl"
    echo junk >"$FOLDER/junk.hcl"
    text newlabel one >"$FOLDER/relabelled.hcl"
    rm "$FOLDER/remade.hcl"
    caught_up
    rm "$FOLDER/deleted.hcl"
    eventually prints 'garbled invalid newlabel remade renamed replaced zz' job_names
    has replaced two
    holds replaced/version 1

    mv "$FOLDER" "$WORK/aside"
    eventually mentions ../error 'cannot watch it: No such file'
    mkdir "$FOLDER"
    eventually mentions ../error 'an empty folder'
    # As when its filesystem is not mounted yet.
    daemon_restart --watch "$FOLDER" --watch-prune
    eventually mentions ../error 'an empty folder'
    throughout $PAST_ABSENCE_MS test -d renamed

    # The folder that had the files is believed, also when it is empty.
    daemon_stop
    rm "$WORK"/aside/*
    mv -T "$WORK/aside" "$FOLDER"
    daemon_start --watch "$FOLDER" --watch-prune
    eventually prints remade job_names
}

test_a_refused_file_never_lands_over_a_later_write() {
    mkdir "$FOLDER"
    local job
    for job in written removed patient; do
        text $job one >"$FOLDER/$job.hcl"
        submit $job-db idle group.count=0 "job+=depends_on \"$job\" {}"
    done
    daemon_restart --watch "$FOLDER"
    caught_up
    for job in written removed patient; do
        spec $job idle group.count=0 meta.release=two "job+=depends_on \"$job-db\" {}" \
            >"$FOLDER/$job.hcl"
        eventually mentions $job/error "$job.hcl: .*$job-db"
    done
    text written by-hand >written/spec
    rmdir removed ./*-db
    daemon_restart --watch "$FOLDER"
    caught_up
    has patient two
    has written by-hand
    test ! -e removed
    eventually mentions ../error {written,removed}'.hcl: .*a later change'

    text written three >"$FOLDER/written.hcl"
    eventually has written three
    eventually holds written/error ''
}

# The limits of a user namespace stand in for the system's.
test_the_folder_is_still_read_without_inotify() {
    needs_namespace
    unshare -Ur true || skip "this needs user namespaces"
    mkdir "$FOLDER"
    local limit daemon seen
    for limit in watches instances; do
        # shellcheck disable=SC2016 # The inner shell expands them.
        unshare -Urm sh -c 'echo 0 >"$0" && exec "$@"' /proc/sys/user/max_inotify_$limit \
            "$JOBFS" mount "$WORK/second" --state-dir "$WORK/$limit" --watch "$FOLDER" \
            2>>"$OUT/notes" &
        daemon=$!
        seen=(nsenter -t "$daemon" -U -m grep -q)
        eventually "${seen[@]}" "seen late: .*max_user_$limit" "$WORK/second/error"
        text web $limit >"$FOLDER/web.hcl"
        eventually "${seen[@]}" "\"$limit\"" "$WORK/second/jobs/web/spec"
        kill "$daemon"
        wait "$daemon"
    done
}

test_the_folder_is_followed_wherever_it_goes() {
    daemon_restart --watch "$FOLDER/deep/current"
    eventually mentions ../error 'cannot watch it'
    mentions "$WORK/daemon.log" 'warning: --watch: cannot read .*/deep/current'
    mkdir -p "$FOLDER"/deep/{blue,green/..1,green/..2}
    cd "$FOLDER/deep" || return
    text web blue >blue/web.hcl
    ln -s blue current
    eventually has web blue
    eventually holds "$MOUNT/error" ''

    # As Kubernetes lays out a ConfigMap.
    text web first >green/..1/web.hcl
    text web second >green/..2/web.hcl
    ln -s ..1 green/..data
    ln -s ..data/web.hcl green/web.hcl
    ln -s green next && mv -T next current
    eventually has web first
    ln -s ..2 green/..next && mv -T green/..next green/..data
    eventually has web second
    text web in-place >green/..2/web.hcl
    eventually has web in-place

    rm -r green
    mkdir green
    text web again >green/web.hcl
    eventually has web again

    # More events than the queue holds, and then the one that matters.
    kill -STOP "$(helper_pid)"
    touch green/{a,b}.txt
    yes $'green/a.txt\ngreen/b.txt' | head -n "$(</proc/sys/fs/inotify/max_queued_events)" |
        xargs touch
    text late one >green/late.hcl
    kill -CONT "$(helper_pid)"
    eventually has late one

    kill -KILL "$(helper_pid)"
    text web revived >green/web.hcl
    eventually has web revived
}

# give USER FILE: standard input becomes that user's file.
give() {
    install -o "$1" -m "${3:-644}" /dev/stdin "$WORK/staged"
    mv "$WORK/staged" "$FOLDER/$2"
}

test_a_watched_file_acts_as_its_owner() {
    needs_root
    mkdir -m 1777 "$FOLDER"
    text stolen one >"$WORK/roots.hcl"
    text linked one >"$WORK/linked.hcl"
    text web one | give root web.hcl
    daemon_restart --watch "$FOLDER" --group "$(id -gn nobody)"
    eventually has web one
    mkdir byhand

    text mine one | give nobody mine.hcl
    text private one | give nobody private.hcl 600
    text byhand two | give nobody hijack.hcl
    text outsider one | give daemon outsider.hcl
    text loose one | give nobody loose.hcl 664
    spec rooted idle group.count=0 task.user=root | give nobody rooted.hcl
    echo 'hunter2 = 1' | give root secret.hcl 600
    as nobody ln -s "$WORK/roots.hcl" "$FOLDER/soft.hcl"
    as nobody ln -s "$WORK/absent" "$FOLDER/probe.hcl"
    ln "$WORK/linked.hcl" "$FOLDER/hard.hcl"
    caught_up
    eventually mentions ../error 'hijack.hcl: only root and' 'outsider.hcl: .*may not use the mount' \
        'loose.hcl: others can write' 'rooted.hcl: .*user other' 'secret.hcl:1:1: ' \
        'soft.hcl: a link that nobody made' 'probe.hcl: a link that nobody made' 'hard.hcl: .*hard link'
    prints 'byhand mine private rooted web zz' job_names
    prints 'nobody 644 nobody 600' eval 'stat -c "%U %a" mine/spec private/spec | xargs'
    prints nobody stat -c %U mine
    mentions mine/events 'nobody registered'
    health_is byhand empty
    holds byhand/error ''
    not grep hunter2 ../error ../events

    rmdir rooted
    chmod g-w "$FOLDER/loose.hcl"
    caught_up
    has loose one
    test ! -e rooted
}
