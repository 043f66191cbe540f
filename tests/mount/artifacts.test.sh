# shellcheck shell=bash disable=SC2016 # Job files, tasks and CGI scripts expand their own words.
# Artifacts, from a web server of the case's own.

readonly ONCE=(job.type=batch restart.attempts=0 reschedule.attempts=0 reschedule.unlimited=false)

# Serves $WORK/www at $URL, and goes there.
www_start() {
    needs_namespace
    URL=http://127.0.0.1:8080
    mkdir -p "$WORK/www/cgi-bin" "$WORK/www/private"
    cd "$WORK/www" || return
    echo /private:user:hunter2 >"$WORK/httpd.conf"
    printf '#!/bin/sh\necho ran >>%s/notes\n' "$OUT" >tool
    busybox httpd -f -p 127.0.0.1:8080 -c "$WORK/httpd.conf" &
    eventually curl -fs --noproxy '*' "$URL/tool"
}

# cgi NAME SCRIPT
cgi() {
    printf '#!/bin/sh\n%s\n' "$2" >"$WORK/www/cgi-bin/$1"
    chmod +x "$WORK/www/cgi-bin/$1"
}

# artifact SOURCE [LINE...]: a setting for `spec`. A SOURCE that begins with / is on $URL.
artifact() {
    printf 'task+=artifact {\nsource = "%s"\n' "${1/#\//$URL/}"
    printf '%s\n' "${@:2}" '}'
}

folder() {
    echo "$MOUNT/jobs/$1/allocs/main.0/tasks/app/dir"
}

# tree FOLDER: the path, mode and kind or target of all but folders.
tree() {
    find "$1/" ! -type d -printf '%P %m %y%l\n' | sort
}

node_set() {
    local node
    for node in "$MOUNT"/nodes/*; do
        echo "$2" >"$node/meta/artifact.$1"
    done
}

# fails JOB SOURCE [LINE...]: starts a job that `failed` is then asked about. Many run at once.
fails() {
    submit "$1" 'note started' "${ONCE[@]}" "$(artifact "${@:2}")"
}

# failed JOB CAUSE: and it has left nothing.
failed() {
    await "$1" failed
    mentions "$MOUNT/jobs/$1/allocs/main.0/status" "artifact 1: .*$2"
    prints '' tree "$(folder "$1")"
    not grep -r hunter2 "$MOUNT/jobs/$1"/{events,deployment/cause,allocs/main.0/{status,stderr}}
    not grep -F 127.0.0.1:8 "$MOUNT/jobs/$1"/{events,allocs/main.0/{status,events}}
}

test_a_file_arrives_as_its_source_and_options_say() {
    www_start
    cp tool 'a b'
    cp tool private/key
    gzip -k tool
    sha256sum tool.gz tool >SUMS
    sha512sum --tag tool tool.gz >BSD
    cgi echo 'printf "Content-Type: text/plain\r\n\r\n%s %s\n" "$QUERY_STRING" "$HTTP_X_TOKEN"'
    cgi moved 'printf "Status: 302\r\nLocation: /tool\r\n\r\n"'
    local md5 sha1
    md5=$(md5sum <tool) sha1=$(sha1sum <tool)

    deploy files '' "${ONCE[@]}" env.WHO=me config.command=tool config.args= \
        "$(artifact /tool "options { checksum = \"md5:${md5%% *}\" }")" \
        "$(artifact "/a%20b?checksum=${sha1%% *}")" \
        "$(artifact "/tool?filename=bin/listed&checksum=file:$URL/SUMS")" \
        "$(artifact "/tool.gz?archive=false&checksum=file:$URL/BSD")" \
        "$(artifact /tool.gz 'mode = "file"' 'destination = "local/${WHO}/unpacked"')" \
        "$(artifact /tool.gz 'destination = "${NOMAD_ALLOC_DIR}/data"')" \
        "$(artifact http://user:hunter2@127.0.0.1:8080/private/key 'destination = "secrets"')" \
        "$(artifact /cgi-bin/moved)" \
        "$(artifact '/cgi-bin/echo?z=%2f&archive=false&who=${WHO}' 'options { v = "${WHO} 2" }' \
            'headers { X-Token = "for ${WHO}" }')"
    prints ran notes
    cd "$(folder files)" || return
    prints "$(printf '%s f\n' 'a b 644' 'bin/listed 644' 'echo 644' 'me/unpacked 644' 'moved 644' \
        'tool 755' 'tool.gz 644')" tree local
    local file
    for file in local/{a\ b,bin/listed,me/unpacked,moved} secrets/key ../alloc/data/tool; do
        cmp "$WORK/www/tool" "$file"
    done
    holds local/echo 'z=%2f&who=me&v=me+2 for me'
    cd "$WORK" || return
}

test_archives_are_unpacked_as_the_user_of_the_task() {
    www_start
    mkdir -p pkg-1/bin
    install -m 4755 tool pkg-1/bin/tool
    install -m 400 tool pkg-1/grüße
    ln -s ../grüße pkg-1/bin/link
    ln pkg-1/bin/tool pkg-1/twin
    chmod 555 pkg-1/bin
    local packing artifacts=()
    for packing in tar tgz tar.bz2 tar.xz tar.zst; do
        tar --format=pax -caf "p.$packing" pkg-1
    done
    zip -qry p.zip pkg-1
    for packing in tar tgz tar.bz2 tar.xz tar.zst zip; do
        artifacts+=("$(artifact "/p.$packing" "destination = \"local/$packing\"")")
    done
    cp p.zip nameless
    tar -C pkg-1 -czf one.tar.gz ./twin
    deploy unpack 'local/sub/bin/tool' "${ONCE[@]}" task.user=nobody "${artifacts[@]}" \
        "$(artifact '/nameless//pkg-*?archive=zip' 'destination = "local/sub"' 'mode = "dir"')" \
        "$(artifact '/p.tar//pkg-1' 'destination = "local/sub"')" \
        "$(artifact /one.tar.gz 'destination = "local/one"' 'mode = "file"')"
    prints ran notes

    local home
    home=$(folder unpack)/local
    for packing in "$home"/{{tar,tgz,tar.bz2,tar.xz,tar.zst,zip}/pkg-1,sub}; do
        prints $'bin/link 777 l../grüße\nbin/tool 755 f\ngrüße 400 f\ntwin 755 f' tree "$packing"
        cmp tool "$packing/bin/link"
    done
    cmp tool "$home/one"
    prints '' find "$home/" ! -user nobody
    prints $'local\nsecrets\ntmp' ls -A "$(folder unpack)/"
}

test_nothing_is_written_outside_the_folders_of_the_task() {
    www_start
    mkdir "$WORK/outside" links
    echo mine >"$WORK/outside/file"
    tar -Pcf up.tar --transform "s,^,../../../../../../../../../..$WORK/outside/," tool
    tar -Pcf absolute.tar --transform "s,^,$WORK/outside/," tool
    ln -s "$WORK/outside" links/out
    ln -s ../../.. links/up
    ln -s . links/here
    ln -s here/here/../.. links/around
    mkfifo links/pipe
    tar -C links -cf links.tar .
    tar -rf links.tar --transform 's,^,out/,' tool
    cp links.tar through.tar
    tar -rf through.tar --transform 's,^,here/,' tool
    ln tool twin
    tar -Pcf hard.tar --transform "s,^tool,$WORK/outside/file,RS" tool twin

    fails up /up.tar
    fails through /through.tar
    fails hard /hard.tar
    fails name '/tool?filename=../../x'
    fails subdir '/links.tar//.[.]'
    submit away '' "${ONCE[@]}" env.UP=../.. "$(artifact /tool 'destination = "${UP}/x"')"
    submit planted '' "${ONCE[@]}" "$(artifact /tool 'destination = "../alloc/planted"')" \
        "group+=$(task_block first "ln -s $WORK/outside ../alloc/planted" \
            'task+=lifecycle { hook = "prestart" }')"
    deploy kept '' "${ONCE[@]}" "$(artifact /links.tar)" "$(artifact /absolute.tar)"

    prints "$(printf '%s\n' 'here 777 l.' 'out/tool 644 f' "${WORK#/}/outside/tool 644 f" | sort)" \
        tree "$(folder kept)/local"
    failed up '".." in its path'
    failed through 'through a symbolic link'
    failed hard 'hard link'
    failed name '".."'
    failed subdir 'matches no entry'
    failed away 'leads out'
    failed planted 'through a symbolic link'
    prints 'file 644 f' tree "$WORK/outside"
}

test_each_failure_names_its_cause_and_leaves_no_file() {
    www_start
    node_set max_download_mb 1
    node_set max_unpacked_mb 2
    node_set max_files 5
    truncate -s 3M large
    tar -czf bomb.tgz large
    tar -cf many.tar --transform 's,^,1/2/3/4/5/,' tool
    head -c 500 bomb.tgz >cut.tgz
    cp tool plain.gz
    cgi endless 'printf "Content-Type: text/plain\r\n\r\n"; cat /dev/zero'
    cgi loop 'printf "Status: 302\r\nLocation: /cgi-bin/loop\r\n\r\n"'
    cgi local "printf 'Status: 302\r\nLocation: file://$PWD/tool\r\n\r\n'"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -keyout "$WORK/tls.pem" -out "$WORK/tls.pem" 2>/dev/null
    openssl s_server -quiet -WWW -accept 127.0.0.1:8443 -cert "$WORK/tls.pem" 2>/dev/null &
    eventually curl -fsk --noproxy '*' https://127.0.0.1:8443/tool

    fails missing 'http://user:hunter2@127.0.0.1:8080/none?token=hunter2'
    fails sum "/tool?checksum=$(printf %064d 0)"
    fails large /large
    fails endless /cgi-bin/endless
    fails bomb /bomb.tgz
    fails many /many.tar
    fails cut /cut.tgz
    fails plain /plain.gz
    fails loop /cgi-bin/loop
    fails local /cgi-bin/local
    fails untrusted https://127.0.0.1:8443/tool
    deploy insecure 'test -s local/tool' "${ONCE[@]}" \
        "$(artifact https://127.0.0.1:8443/tool 'insecure = true')"
    failed missing 'HTTP status 404'
    mentions "$MOUNT/jobs/missing/allocs/main.0/stderr" "$URL/none"
    failed sum 'sha256 checksum does not match'
    failed large 'larger than the limit of 1 MB'
    failed endless 'larger than the limit of 1 MB'
    failed bomb 'more than the limit of 2 MB'
    failed many 'more than the limit of 5 files'
    failed cut 'damaged'
    failed plain 'is no gz file'
    failed loop 'more than 10 redirects'
    failed local 'other than http or https'
    failed untrusted 'certificate is not trusted'

    node_set proxy 127.0.0.1:8081 # Where nothing listens.
    fails proxied /tool
    failed proxied 'connect'
    node_set no_proxy 127.0.0.1
    node_set stall_s 1
    cgi silent 'sleep 60'
    fails silent /cgi-bin/silent
    failed silent 'stalled'
    noted 0 started
}

test_a_fetch_is_tried_again_only_if_that_can_help() {
    www_start
    cgi slow "printf 'Content-Type: text/plain\r\n\r\nhalf'
        test -e $OUT/again || { touch $OUT/asked; sleep 60; }; echo ' and half'"
    local patient=(restart.attempts=1000 restart.interval=1h)
    submit late 'note late; idle' "${patient[@]}" "$(artifact /later)"
    submit cut 'note "$(cat local/slow)"; idle' "$(artifact /cgi-bin/slow)"
    submit never '' "${ONCE[@]}" "${patient[@]}" "$(artifact /tool 'mode = "dir"')"
    failed never 'needs a tar or zip archive'
    eventually mentions "$MOUNT/jobs/late/allocs/main.0/events" 'HTTP status 404'
    cp tool later
    eventually noted 1 late

    eventually test -e "$OUT/asked"
    mentions "$MOUNT/jobs/cut/allocs/main.0/status.json" '"activity": "fetching'
    prints '' tree "$(folder cut)/local"
    daemon_kill
    touch "$OUT/again"
    daemon_start
    eventually noted 1 '^half and half$'
    prints 'local/slow 644 f' tree "$(folder cut)"
}
