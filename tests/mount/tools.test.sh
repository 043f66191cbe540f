# shellcheck shell=bash disable=SC2016 # Inner shells expand their own words.
# rsync, tar, vim and Python as writers; writers that are killed; and tools that read everything.

# A git checkout of three jobs, which is not root's where that can be arranged.
checkout() {
    repo=$WORK/repo
    git init -q "$repo" 2>/dev/null
    mkdir -p "$repo"/{web,api,two/groups/db}
    mkdir -m 700 "$repo/api/secrets"
    spec web idle >"$repo/web/spec"
    spec api idle >"$repo/api/spec"
    spec two idle "job+=$(group_block db idle)" >"$repo/two/spec"
    echo 2 | tee "$repo"/{web/count,two/groups/db/count,api/secrets/key} >"$repo/README.md"
    chmod 775 "$repo" "$repo/two/groups/db"
    ((EUID != 0)) || chown -R nobody: "$repo"
}

# push [FLAG...]: prints what it has changed.
push() {
    rsync -ai --exclude=/.git --exclude=/README.md "$@" "$repo/" "$MOUNT/jobs/"
}

fingerprint() {
    cat "$MOUNT"/jobs/*/revision
    job_pids web
    job_pids two
}

test_rsync_keeps_the_jobs_as_a_checkout_has_them() {
    checkout
    refused EPERM rsync -a "$repo/" ./ # For .git and the README, and for nothing else.
    prints $'api\ntwo\nweb' ls -A
    prints '' push
    prints "$(stat -c '%a %U' "$repo/api/secrets")" stat -c '%a %U' api/secrets
    settle web
    settle api
    settle two
    local before flag
    before=$(fingerprint)

    daemon_restart
    push >"$WORK/pushed"
    not grep -v ' \./$' "$WORK/pushed"
    push --delete >"$WORK/pushed"
    not grep -v '^\*deleting' "$WORK/pushed"
    eventually test -e api/count
    prints "$before" fingerprint
    prints '' cat ./*/error

    # As the docs have it: what was written inside a job by other means stays.
    echo mine >web/secrets/key
    rm -r "$repo/api"
    mkdir "$repo/new"
    touch "$repo/new/paused"
    spec new idle >"$repo/new/spec"
    push --delete --filter='-rp /*/**' >/dev/null
    prints '' push --delete --filter='-rp /*/**'
    prints $'new\ntwo\nweb' ls
    holds web/secrets/key mine
    health_is new paused
    eventually runs api 0
    rm "$repo/new/paused"
    push --delete --filter='R /*/paused' --filter='-rp /*/**' >/dev/null
    settle new

    for flag in --inplace --delay-updates '--inplace --no-whole-file'; do
        spec web idle env.FLAG="$flag" >"$repo/web/spec"
        # shellcheck disable=SC2086 # One is two flags.
        push $flag >/dev/null
        cmp web/spec "$repo/web/spec"
    done
    holds web/version 3
    spec web idle task.kill_timout=1s >"$repo/web/spec"
    refused EINVAL push
    refused EINVAL push --inplace
    refused EINVAL push # The old spec must not look up to date.
    holds web/version 3
}

test_rsync_cannot_shut_the_group_out() {
    needs_root
    checkout
    daemon_restart --group "$(id -gn nobody)"
    refused EPERM push
    mentions ../events 'use -rt'
    push --no-perms --no-owner --no-group >/dev/null
    as nobody mkdir mine
}

test_a_job_can_be_unpacked_and_given_away() {
    needs_root
    checkout
    cp -r "$repo"/{web,api,two} .
    prints $'2\n2\n2' cat web/count api/secrets/key two/groups/db/count
    rmdir web api two
    mkdir -p "$WORK/late/two/groups/db"
    spec two idle "job+=$(group_block db idle)" >"$WORK/late/two/spec"
    echo 3 >"$WORK/late/two/groups/db/count"
    mv "$WORK/late/two" .
    holds two/groups/db/count 3
    rmdir two
    python3 -c 'import os; os.mkdir("web"); open("web/secrets/key", "w")'
    rmdir web

    # tar is kept waiting between the spec and the directory's owner.
    spec web 'note "$(id -un)"; idle' >"$repo/web/spec"
    head -c 100000 /dev/zero >"$repo/web/padding"
    tar -C "$repo" --no-recursion -cf "$WORK/web.tar" web web/spec web/padding
    {
        head -c 50000 "$WORK/web.tar"
        eventually test -s "$MOUNT/jobs/web/padding"
        mentions web/deployment/status 'starts are held' || touch "$WORK/unheld"
        tail -c +50001 "$WORK/web.tar"
    } | tar -x
    test ! -e "$WORK/unheld"
    not grep 'starts are held' web/deployment/status
    eventually noted 1 nobody
    noted 0 root

    tar -C "$repo" -c two | tar -x
    cp -a "$repo/api" .
    prints $'775 nobody\n700 nobody' stat -c '%a %U' two/groups/db api/secrets
    holds two/groups/db/count 2
    rmdir api
    tar -C "$repo" -c api | tar -x
    prints '700 nobody' stat -c '%a %U' api/secrets

    mkdir empty
    chown -R daemon: api two empty
    prints '' find api two empty ! -user daemon
    chown root api/secrets
    chown nobody api
    prints nobody stat -c %U api/secrets
    refused EPERM chown root two/ctl
    refused EPERM chmod 600 two/status
}

# vim_writes FILE SETTINGS: replaces the text of web/spec, and saves it.
vim_writes() {
    vim.tiny -es -V1 -u NONE -i NONE -c "set nocompatible $2" -c "0read $1" -c "']+1,\$d" -c write \
        -c 'quit!' web/spec >"$WORK/vim.log" 2>&1
}

python_writes() {
    python3 -c 'import os, sys, tempfile
with tempfile.NamedTemporaryFile("w", dir="web", delete=False) as file:
    file.write(open(sys.argv[1]).read())
os.replace(file.name, "web/spec")' "$1"
}

test_vim_and_python_hear_of_a_bad_spec() {
    deploy web idle
    spec web idle task.kill_timout=1s >"$WORK/bad"
    local settings version=0
    for settings in backupcopy=auto backupcopy=no backupcopy=yes 'nowritebackup nofsync'; do
        not vim_writes "$WORK/bad" "$settings"
        mentions "$WORK/vim.log" 'E[0-9]+: '
        mentions web/error kill_timout
        cmp web/spec "$WORK/web.hcl"
        spec web idle env.RELEASE=$((++version)) >"$WORK/web.hcl"
        vim_writes "$WORK/web.hcl" "$settings"
        cmp web/spec "$WORK/web.hcl"
        holds web/version $version
    done
    not grep scratch web/status

    refused EINVAL python_writes "$WORK/bad"
    spec web idle >"$WORK/web.hcl"
    python_writes "$WORK/web.hcl"
    cmp web/spec "$WORK/web.hcl"
    touch web/paused
    python3 -c 'import shutil; shutil.rmtree("web")'
    not grep resumed ../events
}

# dies SIGNAL COMMAND: a shell, which the command is to kill with `die`.
dies() {
    local status=0
    { bash -c "die() { kill -$1 \$\$; }; $2"; } 2>/dev/null || status=$?
    prints "$1" kill -l $status
}

test_a_killed_writer_changes_nothing() {
    submit web idle
    echo old >web/secrets/key
    spec web idle env.RELEASE=v2 >"$WORK/new"
    local before
    before=$(cat web/revision)

    dies KILL 'exec >web/spec; echo "$(head -n 5 "$WORK/new")"; die'
    dies KILL 'exec >web/spec; echo "$(cat "$WORK/new")"; die' # Valid, but more might have come.
    mentions web/error 'spec: .*killed by signal 9'
    dies TERM 'exec >web/secrets/key; echo half; die'
    dies KILL 'exec >web/secrets/key; /bin/echo half; die'
    dies KILL 'exec >web/secrets/new; die'
    dies KILL "exec >$(echo "$MOUNT"/nodes/*)/drain; die"
    not bash -c '{ echo a; sh -c "echo half; kill -9 \$\$"; echo c; } >web/secrets/key'
    prints "$before" cat web/revision
    cmp web/spec "$WORK/web.hcl"
    prints key ls web/secrets
    word_is ../nodes/*/status ready

    # Neither a bystander's death, nor an exit without a close, nor an exec is any of that.
    bash -c '{ echo a; sh -c "kill -9 \$\$"; echo b; } >web/secrets/key' 2>/dev/null
    holds web/secrets/key $'a\nb'
    not bash -c 'exec >web/secrets/key; echo c; exit 9'
    holds web/secrets/key c
    python3 -c 'import os
os.write(os.open("web/secrets/key", os.O_WRONLY | os.O_TRUNC), b"d")
os.execv("/bin/true", ["true"])'
    holds web/secrets/key d
}

test_racing_writers_leave_only_whole_specs() {
    mkdir web
    touch web/paused
    local who writers=()
    for who in a b; do
        spec web idle "env.WHO=$who" "job+=$(yes "# $who" | head -n 50000)" >"$WORK/$who"
    done
    for who in 'cp "$WORK/a" web/spec' 'dd if="$WORK/b" of=web/spec bs=4k conv=notrunc status=none' \
        'rsync -I --inplace "$WORK/b" web/spec' 'rsync -I "$WORK/a" web/spec'; do
        bash -ec "for _ in 1 2 3; do $who; done" &
        writers+=($!)
    done
    for who in "${writers[@]}"; do
        wait "$who"
    done
    for who in web/spec web/versions/*/spec; do
        cmp -s "$who" "$WORK/a" || cmp "$who" "$WORK/b"
    done
    holds web/error ''
}

is_copied_truly() {
    rm -rf "$WORK/copy"
    mkdir "$WORK/copy"
    eval "$1"
    diff -r --no-dereference "$MOUNT" "$WORK/copy"
}

test_the_whole_mount_can_be_read_and_copied() {
    deploy gone idle
    rm -r gone
    deploy web 'echo out; echo err >&2; idle'
    echo hush >web/secrets/key
    submit stuck idle resources.cpu=2000000 # Its waits would block.
    await stuck blocked
    timeout 20 grep -rlx -e hush -e out "$MOUNT" >"$WORK/found"
    mentions "$WORK/found" web/secrets/key app/stdout
    timeout 20 du -s "$MOUNT" >/dev/null
    timeout 20 find "$MOUNT" -type f -size +0 >"$WORK/found"
    mentions "$WORK/found" removed/gone/spec stuck/deployment/status
    rmdir stuck # Its status has a countdown.
    eventually is_copied_truly 'timeout 20 cp -r "$MOUNT/." "$WORK/copy"'
    eventually is_copied_truly 'timeout 20 tar -C "$MOUNT" -c . | tar -C "$WORK/copy" -x'
    eventually is_copied_truly 'timeout 20 rsync -a "$MOUNT/" "$WORK/copy"'
}
