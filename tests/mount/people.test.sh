# shellcheck shell=bash disable=SC2016 # Tasks and other users' shells expand their own words.
# A host that several people share; docs/permissions.md. They are bare uids in the mount's group.

readonly ANN=4001 BOB=4002 TEAM=4000
readonly ONCE=(job.type=batch restart.attempts=0 reschedule.attempts=0 reschedule.unlimited=false)
# A line end, a forged event, an escape sequence, a C1 control and a mark that reverses the line.
readonly NASTY=$'x\nFORGED \e[2J\xc2\x9b\xe2\x80\xae'
readonly NASTY_HCL='x\nFORGED \u001b[2J\u009b\u202e'

share() {
    needs_root
    daemon_restart --group $TEAM --address 127.0.0.1 "$@"
}

# by UID SCRIPT
by() {
    setpriv --reuid "$1" --regid "$1" --groups $TEAM bash -ec "$2"
}

# submits UID JOB SCRIPT [SETTING...]
submits() {
    spec "${@:2}" >"$WORK/$2.hcl"
    by "$1" "mkdir -p $2; cp $WORK/$2.hcl $2/spec"
}

# offering NAME [CHECK_LINE...]: a setting that gives the group a service on the port 8080.
offering() {
    printf 'group+=service {\nname = "%s"\ntask = "app"\nport = "8080"\naddress = "127.0.0.1"\n' "$1"
    (($# == 1)) || printf '%s\n' 'check {' 'interval = "1s"' 'timeout = "1s"' "${@:2}" '}'
    echo '}'
}

# template DESTINATION LINE...
template() {
    printf 'task+=template {\ndestination = "%s"\nsplay = "0s"\n' "$1"
    printf '%s\n' "${@:2}" '}'
}

# seen_by UID: the text of all that this user can read, in the mount and in the state folder.
seen_by() {
    by "$1" "find $MOUNT $MOUNT/jobs/*/{.plan,.versions,.runs} -type f -exec cat {} +" 2>/dev/null || true
    find "$STATE" -type f -print0 | by "$1" 'xargs -0 cat' 2>/dev/null || true
}

# is_kept_from UID WORD: it is nowhere in that text, though the user did get to read the mount.
is_kept_from() {
    seen_by "$1" >"$WORK/seen"
    grep -aq '^This is jobfs ' "$WORK/seen" || mismatch "user $1 could not read the mount" || return
    not grep -a "$2" "$WORK/seen"
}

test_an_operator_scales_one_group_and_does_nothing_else() {
    share
    deploy web idle "job+=$(group_block db idle group.count=0)"
    chown $ANN web/groups/main/count
    by $ANN "echo 2 >web/groups/main/count@$(cat web/revision)"
    mentions web/events "$ANN scaled main from 1 to 2"

    local revision attempt
    revision=$(cat web/revision)
    for attempt in 'echo 1 >groups/db/count' "echo 1 >groups/db/count@$revision" \
        "echo 1 >count@$revision" "cat spec >spec@$revision" 'echo 1 >spec@0' 'touch paused' \
        'rm groups/main/count' 'mv groups/main/count groups/main/old' 'mv groups/main/count spec' \
        'touch groups/main/.tmp' 'touch draft' 'mkdir groups/new' 'echo a >secrets/key' \
        'chmod 777 .' 'chmod 777 groups/main' 'chmod 666 ctl' "chmod 666 spec@$revision" \
        "chown $BOB groups/main/count" 'echo restart >ctl' 'echo stop >allocs/main.0/ctl' \
        'rmdir ../web' "rmdir ../web@$revision" 'mv ../web ../other' \
        'cd ../../nodes/* && touch cordoned' \
        'cd ../../nodes/* && touch drain' 'cd ../../nodes/* && echo 1 >meta/artifact.proxy'; do
        not by $ANN "cd web; $attempt"
    done
    holds web/revision "$revision"

    rmdir web
    refused EACCES by $ANN 'echo restore >../removed/web/ctl'
}

test_a_job_has_its_owners_rights_and_no_more() {
    needs_namespace
    share --host-volume "data=$OUT"
    by $ANN 'mkdir web'
    refused EACCES submits $ANN web idle task.user=root
    refused EACCES submits $ANN web idle 'group+=volume "v" { source = "data" }'
    refused EACCES submits $ANN web idle task.driver=docker config.image=busybox

    # The server looks up who owns the other end, as a firewall or an ident daemon would.
    mkdir -p "$WORK/www/cgi-bin"
    printf '#!/bin/sh\n%s\necho\n' "ss -Htne sport = :\$REMOTE_PORT | sed 's/^/http /' >>$OUT/notes" \
        >"$WORK/www/cgi-bin/who"
    chmod +x "$WORK/www/cgi-bin/who"
    busybox httpd -f -p 127.0.0.1:8080 -h "$WORK/www" &
    by $ANN 'echo one >web/secrets/key'
    submits $ANN web 'note "task $(id -u) $(id -G)"; idle' \
        "$(offering http 'type = "http"' 'path = "/cgi-bin/who"')" \
        "$(offering script 'type = "script"' 'command = "/bin/sh"' \
            "args = [\"$(script_file 'note "check $(id -u) $(id -G)"')\"]")" \
        "$(template local/key 'data = "{{ with nomadVar \"nomad/jobs/web\" }}{{ .key }}{{ end }}"' \
            'change_mode = "script"' 'change_script {' 'command = "/bin/sh"' \
            "args = [\"$(script_file 'note "change $(id -u) $(id -G)"')\"]" '}')"

    deploy roots idle "$(offering roots)" task.user=daemon
    echo hunter2 >roots/secrets/key
    refused EPERM submits $ANN squat idle "$(offering roots)"
    mkdir -m 700 "$WORK/closed"
    submits $ANN dir idle "${ONCE[@]}" "config.work_dir=$WORK/closed"
    submits $ANN uid idle "${ONCE[@]}" "$(template local/f 'data = "a"' 'uid = 0' 'perms = "4755"')"
    submits $ANN source idle "${ONCE[@]}" env.UP=../../../.. "$(template local/f 'source = "${UP}/jobfs.db"')"
    submits $ANN var idle "${ONCE[@]}" "$(template local/f 'data = "{{ nomadVar \"nomad/jobs/roots\" }}"')"
    eventually mentions dir/events 'cannot enter its work_dir: Permission denied'
    eventually mentions uid/events 'only a job that root owns can give a file away'
    eventually mentions source/events "source is outside the alloc's folders"
    eventually mentions var/events 'template 1, line 1: '
    is_kept_from $ANN hunter2

    settle web
    by $ANN 'echo two >web/secrets/key'
    eventually noted 1 "^change $ANN $ANN\$"
    noted 1 "^task $ANN $ANN\$"
    prints "check $ANN $ANN" eval 'notes ^check | sort -u'
    mentions "$OUT/notes" "^http .* uid:$ANN "
}

test_what_root_was_allowed_does_not_pass_to_another_owner() {
    share
    submit web idle task.user=daemon group.count=0
    settle web
    refused EACCES chown $ANN web
    mentions web/error '^jobs/web: '
    deploy web idle group.count=0
    chown -R $ANN web
    refused EACCES by $ANN 'echo revert 0 >web/ctl'
    by $ANN 'rmdir web'
    refused EACCES by $BOB 'echo restore >../removed/web/ctl'

    # The name of a removed job brings nothing of it along, even while its task is still there.
    mkdir -m 700 db
    echo hunter2 >db/secrets/key
    deploy db 'trap "gate end; exit" TERM; echo hunter2 >&2; serve' meta.word=hunter2 task.kill_timeout=1m
    rmdir db
    submits $BOB db 'note "bob has $(ls secrets | wc -l)"; idle'
    await db waiting
    is_kept_from $BOB hunter2
    open_gate end
    eventually noted 1 'bob has 0'

    # A batch task goes on as the former owner.
    submits $ANN run 'idle' job.type=batch "$(template local/n \
        'data = "{{ nomadVarExists \"nomad/jobs/run\" }}"' 'change_mode = "noop"')"
    by $ANN 'echo old >run/secrets/key'
    local folder=run/allocs/main.0/tasks/app/dir
    eventually holds $folder/local/n true
    chown -R $BOB run
    by $BOB 'echo hunter2 >run/secrets/key'
    eventually holds $folder/local/n false
    prints '' ls $folder/secrets
}

test_a_job_preempts_only_its_owners_jobs() {
    share --memory 1000 --preempt service
    submits $ANN anns idle job.priority=10 resources.memory=500
    submits $BOB bobs idle job.priority=1 resources.memory=500
    settle anns
    settle bobs
    submits $ANN urgent idle job.priority=90 resources.memory=500 group.count=2
    eventually runs urgent 1
    await urgent blocked
    runs anns 0
    health_is bobs healthy
    deploy roots idle job.priority=20 resources.memory=500
    runs bobs 0
}

test_a_shared_directory_discloses_no_file_and_no_secret() {
    share
    local queue=(job.type=batch 'job+=parameterized {}')
    submit web 'cat local/in' "${queue[@]}" 'task+=dispatch_payload { file = "in" }'
    chgrp $TEAM web
    chmod 775 web
    spec web idle meta.word=hunter2 "${queue[@]}" | install -m 600 /dev/stdin web/private.tmp
    local name
    for name in paused count draft; do
        refused EACCES by $ANN "mv -f web/private.tmp web/$name"
    done
    echo hunter2 >web/secrets/key
    for name in private.tmp secrets/key ../web/private.tmp "$STATE/jobfs.db"; do
        not by $ANN "echo dispatch stolen --payload $name >web/ctl"
    done
    by $ANN 'echo hers >web/input; echo dispatch fair --payload input >web/ctl'
    eventually holds web/runs/fair/stdout hers
    mentions web/events "$ANN dispatched the run fair"
    mv web/private.tmp web/draft
    mentions web/plan hunter2
    is_kept_from $ANN hunter2
    chmod 644 web/draft
    by $ANN 'grep -q hunter2 web/plan'

    # With one of these open, she would read what root then writes there.
    by $ANN 'echo 3 >web/mine'
    refused EACCES by $ANN 'mv web/mine web/secrets/key.tmp'
    refused EACCES by $ANN 'touch web/secrets/key.tmp'
    refused EACCES by $ANN 'mktemp web/secrets/keyXXX'
    by $ANN 'mv web/mine web/count'

    # A descriptor that follows a scratch file onto spec gains nothing by that.
    spec web idle meta.by=root "${queue[@]}" | install -m 666 /dev/stdin web/new.tmp
    by $ANN "exec 3>>web/new.tmp; echo open >>$OUT/notes
        until [ -e $OUT/gate.moved ]; do sleep 0.05; done; echo '# hers' >&3" 2>/dev/null &
    local writer=$!
    eventually noted 1 open
    mv web/new.tmp web/spec
    open_gate moved
    not wait $writer
    mentions web/error "only root and the job's owner"
    not grep hers web/spec
}

test_private_files_follow_the_spec_also_for_those_who_have_them_open() {
    share
    mkdir web
    chown $BOB web
    deploy web 'echo before; gate later; echo hunter2; idle'
    local log
    log=$(realpath web/allocs/main.0/stdout)
    eventually holds "$log" before
    by $ANN "/usr/bin/python3 - $log $OUT" >"$WORK/reader" 2>&1 <<'END' &
import os, select, sys, time
log, error = os.open(sys.argv[1], os.O_RDONLY), os.open("web/error", os.O_RDONLY)
poll = select.poll()
poll.register(error)
poll.poll(0)
print(os.read(log, 100), flush=True)
while not os.path.exists(sys.argv[2] + "/gate.read"):
    time.sleep(0.05)
print(os.pread(error, 1000, 0), flush=True)
print(os.read(log, 100))
END
    eventually mentions "$WORK/reader" before
    chmod 700 web
    open_gate later
    eventually mentions "$log" hunter2
    refused EINVAL put web/spec 'hunter2 = 1'
    mentions web/error hunter2
    open_gate read
    not wait $!
    mentions "$WORK/reader" 'Permission denied'
    not grep -a hunter2 "$WORK/reader"
    is_kept_from $ANN hunter2
    mentions web/events 'root was refused \(EINVAL\): spec'

    # Those who can read spec, and only those, whoever owns it and the directory.
    local row reader
    for row in "700 $BOB:0 644 0:0" "700 $BOB:0 644 $ANN:0" "700 $BOB:0 600 $ANN:0" \
        "755 $BOB:0 600 $ANN:0" "750 0:$TEAM 644 0:0" "750 $BOB:$TEAM 640 0:$TEAM" \
        "705 $BOB:$TEAM 644 0:0" "755 $BOB:0 640 0:$ANN"; do
        read -ra row <<<"$row"
        chmod "${row[0]}" web
        chown "${row[1]}" web
        chmod "${row[2]}" web/spec
        chown "${row[3]}" web/spec
        for reader in $ANN $BOB; do
            by "$reader" "[ \$([ -r web/spec ]; echo \$?) = \$([ -r $log ]; echo \$?) ]" ||
                fail "with ${row[*]}, user $reader can read only one of spec and stdout"
        done
    done
}

test_nothing_public_quotes_a_private_job() {
    share
    umask 077
    local job word=hunter2 jobs=(check template artifact command docker placed queue)
    mkdir "${jobs[@]}"
    echo $word | tee check/secrets/key template/secrets/key >/dev/null
    umask 022
    submit check "echo $word >&2; idle" "env.A=$word" "meta.a=$word" "$(template local/$word "data = \"$word\"")" \
        "job+=ui { description = \"$word\" }" \
        "$(offering http 'type = "http"' "path = \"/$word\"" "notes = \"$word\"")" \
        "$(offering script 'type = "script"' 'command = "/bin/sh"' "args = [\"-c\", \"echo $word; exit 2\"]")"
    submit template idle "${ONCE[@]}" "$(template local/$word \
        'data = "{{ with nomadVar \"nomad/jobs/template\" }}{{ .key | parseInt }}{{ end }}"')"
    submit artifact idle "${ONCE[@]}" "task+=artifact { source = \"http://$word:$word@127.0.0.1:8080/$word\" }"
    submit command idle "${ONCE[@]}" "config.command=/$word"
    submit docker idle task.driver=docker "config.image=$word"
    submit placed idle "job+=constraint {"$'\nattribute = "${meta.rack}"\n'"value = \"$word\""$'\n}'
    submit queue 'echo "$NOMAD_META_a" >&2; exit 1' "${ONCE[@]}" 'job+=parameterized { meta_required = ["a"] }'
    echo "dispatch one a=$word" >queue/ctl
    eventually word_is queue/runs/one/status failed
    for job in template artifact command; do
        await $job failed
    done
    await placed blocked
    eventually mentions check/deployment/cause "script said: $word"
    rmdir command

    is_kept_from $ANN $word
    mentions check/status '^warning: '
    not grep $word check/status{,.json} queue/runs/one/status
    mentions "$WORK/seen" 'artifact 1' 'template 1' 'command not found' 'nothing listens'
}

test_links_in_a_tasks_folder_lead_the_daemon_nowhere() {
    share
    mkdir -m 777 "$WORK/prey"
    echo hunter2 | install -m 666 /dev/stdin "$WORK/prey/key"
    by $ANN 'mkdir web; echo mine >web/secrets/key'
    submits $ANN web "ln $WORK/prey/key local/hard; ln -s $WORK/prey local/soft
        for to in ../../task.app/stdout.0 ../../task.app/stdout.9 ../other; do
            ln -sf $WORK/prey/key \$to 2>/dev/null && note \"made \$to\"
        done
        rm -r secrets tmp ../alloc/data
        for to in secrets tmp ../alloc/data; do ln -s $WORK/prey \$to; done; echo done" job.type=batch
    settle web
    noted 0 made
    holds web/allocs/main.0/stdout 'done'
    local id
    id=$(alloc_id web main.0)
    by $ANN 'rmdir web'
    daemon_stop
    # An alloc that the store does not know is deleted at once.
    mv "$STATE/allocs/$id" "$STATE/allocs/00000000${id:8}"
    daemon_start
    eventually prints '' ls "$STATE/allocs"
    prints 'root 777 2 root 666 1' eval 'stat -c "%U %a %h" "$WORK"/prey{,/key} | xargs'
    holds "$WORK/prey/key" hunter2

    daemon_stop
    chmod o+w "$STATE"
    start_is_refused 'others can write the state folder'
    chmod o-w "$STATE"
    chown $ANN "$STATE"
    start_is_refused "belongs to user $ANN"
    chown root "$STATE"
}

test_events_name_the_user_behind_every_change() {
    share --node-name here
    local change count
    for change in 'mkdir web' 'mkdir web/groups/main' 'echo 1 >web/count' "cp $WORK/web.hcl web/spec" \
        'echo "# a note" >>web/spec' 'echo 2 >web/count' 'chmod 640 web/spec' "chgrp $TEAM web" \
        'chmod 700 web/secrets' \
        'install -m 600 web/spec web/.new; mv web/.new web/spec' \
        'install -m 600 web/count web/.new; mv web/.new web/count' \
        'cat web/deployment/wait; echo signal CONT >web/ctl' 'echo stop >web/allocs/main.1/ctl' \
        'echo restart >web/ctl' 'touch web/paused' 'echo why >web/paused' 'rm web/paused' \
        'echo a >web/secrets/key' 'rm web/secrets/key' '! echo x >web/count' 'rmdir web' \
        'echo restore >../removed/web/ctl'; do
        spec web idle >"$WORK/web.hcl"
        count=$(grep -c " web: $ANN " ../events || true)
        by $ANN "$change" >/dev/null 2>&1
        eventually eval "((\$(grep -c ' web: $ANN ' ../events) > count)) # $change"
    done

    cd ../nodes/here || return
    for change in 'touch cordoned' 'echo why >cordoned' 'chmod 600 cordoned' 'rm cordoned' \
        'echo deadline=1h >drain' 'rm drain' 'echo a >meta/rack' "chown $ANN meta/rack" 'rm meta/rack'; do
        count=$(grep -c ' nodes/here: root ' "$MOUNT/events" || true)
        eval "$change"
        (($(grep -c ' nodes/here: root ' "$MOUNT/events") > count)) || fail "no event for: $change"
    done
}

# What was written stays as it is; all that jobfs generates is looked at.
is_all_text() {
    find "$MOUNT" "$MOUNT"/jobs/*/{.plan,.versions} -type f ! -name spec ! -name paused ! -name draft \
        ! -name cordoned ! -name 'std*' ! -name '.x*' ! -path '*/meta/*' -print0 | python3 -c '
import json, re, sys
for path in sys.stdin.read().split("\0")[:-1]:
    text = open(path, encoding="utf-8", newline="").read()
    assert not re.search("(?m)^FORGED|[\0-\x08\x0b-\x1f\x80-\x9f\u202e]", text), (path, text)
    if path.endswith(".json"):
        json.loads(text)'
}

test_users_text_stays_text() {
    needs_namespace
    printf 'ev\e[2J\xffil:x:%s:%s::/:/bin/sh\n' $ANN $ANN | cat /etc/passwd - >"$WORK/passwd"
    mount --bind "$WORK/passwd" /etc/passwd
    share --node-name here
    submits $ANN web "printf '$NASTY\\377' >&2; idle" "meta.a=$NASTY_HCL" \
        "$(offering web "name = \"$NASTY_HCL\"" 'type = "script"' 'command = "/bin/sh"' \
            "args = [\"$(script_file "printf '$NASTY\\377'; exit 2")\"]" 'notes = "a"')"
    eventually mentions web/deployment/cause 'script said'
    spec web idle "meta.a=1$NASTY_HCL" "job+=datacenters = [\"$NASTY_HCL\"]" >web/draft
    mkdir held name key verb slip long
    put held/paused "$NASTY"
    put verb/paused "$NASTY"$'\xff'
    put ../nodes/here/cordoned "$NASTY"$'\xff'
    put ../nodes/here/meta/rack "$NASTY"
    touch "web/.x$NASTY"$'\xff'
    not mkdir "$NASTY"
    not touch "slip/$NASTY.hcl"
    not put web/count "$NASTY"$'\xff'
    not put verb/ctl "${NASTY#*$'\n'}"$'\xff'
    not submit name idle "job+=$(group_block "$NASTY_HCL" idle)"
    not submit name idle "group+=$(task_block "$NASTY_HCL" idle)"
    not put key/spec "{\"Job\": {\"ID\": \"key\", \"$NASTY_HCL\": 1}}"
    not put long/spec "variable \"v\" { type = object({\"$NASTY_HCL\" = string}) }"$'\n'"$(spec long idle)"
    is_all_text
    mentions web/events 'ev\\x1b\[2J\\xffil registered'

    daemon_restart --group $TEAM --node-name here
    is_all_text
    umount /etc/passwd
}

test_an_ordinary_users_daemon_does_all_but_exec_and_limits() {
    needs_namespace
    needs_mtab
    daemon_stop
    let_users_mount
    mkdir "$WORK/www"
    install -d -o nobody "$WORK/home"{,/folder}
    echo fetched >"$WORK/www/file"
    busybox httpd -f -p 127.0.0.1:8080 -h "$WORK/www" &
    cd "$WORK/home" || return
    setpriv --reuid nobody --regid nogroup --clear-groups "$WORK/bin/jobfs" mount mount \
        --state-dir state --watch folder 2>>"$WORK/daemon.log" &
    local daemon=$!
    eventually as nobody test -e mount/summary
    refused EACCES ls mount/jobs

    as nobody sh -c 'mkdir mount/jobs/web && echo hunter2 >mount/jobs/web/secrets/key'
    spec web 'note "$(id -un)" $(cat local/file local/key); idle' \
        'task+=artifact { source = "http://127.0.0.1:8080/file" }' \
        "$(template local/key 'data = "{{ with nomadVar \"nomad/jobs/web\" }}{{ .key }}{{ end }}"')" \
        "$(offering web 'type = "http"' 'path = "/file"')" \
        "$(offering script 'type = "script"' 'command = "/bin/true"')" | as nobody tee folder/web.hcl >/dev/null
    as nobody timeout "$PATIENCE_S" cat mount/jobs/web/deployment/wait >/dev/null
    prints 'nobody fetched hunter2' notes
    prints 127.0.0.1:8080 as nobody cat mount/services/web

    as nobody timeout "$PATIENCE_S" inotifywait -e modify mount/jobs/web/status >/dev/null 2>"$WORK/listener" &
    eventually mentions "$WORK/listener" established
    as nobody touch mount/jobs/web/paused
    wait $!

    spec box idle task.driver=exec | as nobody sh -c 'mkdir mount/jobs/box && cat >mount/jobs/box/spec'
    as nobody timeout "$PATIENCE_S" sh -c 'cat mount/jobs/box/deployment/wait.blocked mount/nodes/*/status' >"$WORK/seen"
    mentions "$WORK/seen" 'missing driver exec' 'no exec: .*root' 'limits are not enforced.*: .'

    # Only an ordinary user can run out of processes in this way.
    as nobody prlimit --pid "$(pgrep -P "$daemon" -f 'jobfs-shim nursery')" --nproc=0
    spec more idle | as nobody sh -c 'mkdir mount/jobs/more && cat >mount/jobs/more/spec'
    eventually as nobody grep -qs 'cannot set up its shim: Resource temporarily unavailable' \
        mount/jobs/more/allocs/main.0/events

    as nobody rmdir mount/jobs/{web,box,more}
    as nobody cat mount/removed/{web,more}/wait >/dev/null
    kill -TERM "$daemon"
    wait "$daemon"
    as nobody chmod u+w mount
}
