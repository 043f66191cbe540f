# shellcheck shell=bash disable=SC2016 # Inner shells expand their own words.
# The files of secrets/: how they are written, replaced and removed, and who may read them.

# told JOB: what its events say has happened to secrets, which is what tasks get to see.
told() {
    grep -oE '(added|changed|removed) the secret .*' "$1/events" || true
}

test_a_secret_is_any_bytes_and_reads_back_after_a_crash() {
    mkdir web
    head -c $((256 * 1024)) /dev/urandom >"$WORK/largest"
    cp "$WORK/largest" web/secrets/blob
    echo hunter2 >web/secrets/creds.json
    touch web/secrets/empty
    prints $'600 8\n600 0' stat -c '%a %s' web/secrets/{creds.json,empty}

    refused EFBIG put web/secrets/blob "$(head -c $((256 * 1024)) /dev/zero | tr '\0' x)"
    mentions web/error '^secrets/blob: .*262144 bytes'
    refused EPERM put 'web/secrets/my key' x
    refused EPERM mkdir web/secrets/tls
    chmod 440 web/secrets/blob
    touch -d @1000000000 web/secrets/blob
    echo last >web/secrets/sed_token
    daemon_kill
    daemon_start

    cmp "$WORK/largest" web/secrets/blob
    prints '440 1000000000' stat -c '%a %Y' web/secrets/blob
    holds web/secrets/sed_token last
    prints $'blob\ncreds.json\nempty\nsed_token' ls -A web/secrets
    prints "$MOUNT/jobs/web/secrets/creds.json" grep -rl hunter2 "$MOUNT"
    cp -r web "$WORK/copy"
    cmp "$WORK/largest" "$WORK/copy/secrets/blob"
}

# writes TEXT SCRIPT: the script leaves TEXT in secrets/key, by exactly one change.
writes() {
    local before
    before=$(told web)
    bash -ec "$2"
    holds web/secrets/key "$1"
    prints "$before"$'\nchanged the secret key' told web
}

test_every_writer_makes_one_whole_change() {
    mkdir web
    echo first >web/secrets/key
    echo a >"$WORK/a"
    echo b >"$WORK/b"
    writes $'1\n2\n3' 'printf "%s\n" 1 2 3 >web/secrets/key'
    writes $'a\nb' '(cat "$WORK/a"; cat "$WORK/b") >web/secrets/key'
    writes $'x\na\ny' '{ echo x; echo "$(cat "$WORK/a")"; echo y; } >web/secrets/key'
    writes $'b\na' 'sh -c "{ cat $WORK/b; cat $WORK/a; } >web/secrets/key"'
    writes $'b\na\nc' 'echo c >>web/secrets/key'
    writes late 'exec 3>web/secrets/key; /bin/echo late >&3 & exec 3>&-; wait'
    writes a 'install -m 600 "$WORK/a" web/secrets/key'
    writes b 'cp "$WORK/b" "$WORK/moved"; mv "$WORK/moved" web/secrets/key'
    writes c 'sed -i s/b/c/ web/secrets/key'
    writes d 'busybox sed -i s/c/d/ web/secrets/key'
    writes e 'cd web/secrets; name=$(mktemp -p .); echo e >"$name"; mv "$name" key'
    writes f 'echo f >web/.ansible_tmp1key; mv web/.ansible_tmp1key web/secrets/key'
    writes g 'cd web/secrets; mkdir key1.lock; echo g >key.tmp; rmdir key1.lock; mv key.tmp key'
    writes h 'cd web/secrets; : >4913; rm 4913; mv key key~; echo h >key; rm key~' # As vim does.

    local before
    before=$(told web)
    : >web/secrets/key
    not sh -c 'false >web/secrets/key'
    truncate -s 0 web/secrets/key
    refused EFBIG install <(head -c 300000 /dev/zero) web/secrets/key
    throughout 1200 prints "$before" told web
    holds web/secrets/key h
    prints key ls -A web/secrets
}

test_only_a_removal_of_the_secret_alone_takes_it_away() {
    mkdir web
    local key
    for key in gone renamed kept stopped; do
        echo "$key" >web/secrets/$key
    done
    deploy web idle
    rm web/secrets/gone
    mv web/secrets/renamed web/secrets/new
    prints $'kept\nnew\nstopped' ls web/secrets
    eventually mentions web/events 'removed the secret gone' 'removed the secret renamed'
    rm web/secrets/stopped
    daemon_restart
    prints $'kept\nnew' ls web/secrets

    local before
    before=$(told web)
    rm -r web/* # Comes to the secrets before it comes to `spec`.
    eventually prints $'kept\nnew' ls web/secrets
    rm -r web
    echo restore >../removed/web/ctl
    holds web/secrets/kept kept
    holds web/secrets/new renamed
    throughout 1200 prints "$before" told web

    rm web/spec web/secrets/new
    cp "$WORK/web.hcl" web/spec
    eventually mentions web/events 'removed the secret new'
}

test_no_mode_opens_a_secret_to_others() {
    needs_root
    daemon_restart --group "$(id -gn nobody)"
    mkdir web mine
    chmod 777 web
    echo hunter2 | tee web/secrets/{key,.key.swp,other} >/dev/null
    chmod 666 web/secrets/{key,.key.swp,other}
    mv web/secrets/other web/backup
    local file
    for file in web/secrets/{key,.key.swp} web/backup; do
        refused EACCES as nobody cat "$file"
        refused EACCES as nobody mv "$file" web/draft
    done
    refused EACCES as nobody tee web/secrets/key web/secrets/new <<<mine
    refused EACCES as nobody rm web/secrets/key
    as nobody sh -c 'echo mine >web/planted'
    refused EACCES mv web/planted web/secrets/key
    holds web/secrets/key hunter2

    chown nobody mine
    echo given >mine/secrets/key
    prints given as nobody cat mine/secrets/key
    as nobody rm -r mine
}

# As after a daemon that died before it deleted them, or a power loss that undid that.
test_a_start_deletes_the_secrets_that_an_ended_alloc_still_has() {
    mkdir once
    echo hunter2 >once/secrets/key
    deploy once true job.type=batch
    local folder
    folder=$STATE/allocs/$(alloc_id once main.0)/work/app/secrets
    eventually test ! -e "$folder"
    daemon_kill
    mkdir "$folder"
    echo hunter2 >"$folder/key"
    daemon_start
    eventually test ! -e "$folder"
}
