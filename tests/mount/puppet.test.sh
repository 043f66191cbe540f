# shellcheck shell=bash
# Puppet's `file`, and the module in examples/.

readonly UNCHANGED=0 CHANGED=2 CHANGED_AND_FAILED=6

# applies STATUS MANIFEST [FLAG...]: its output goes to the notes, which a failed case prints. The
# facts come from a file, so that none are gathered.
applies() {
    needs_namespace # Puppet is never to reach a network.
    local home=$WORK/puppet status=0
    mkdir -p "$home/client_data/facts"
    jq -n --arg mount "$MOUNT" '{name: "test", values: {jobfs_mount: $mount}}' \
        >"$home/client_data/facts/test.json"
    HOME=$home LC_ALL=C.UTF-8 puppet apply --{conf,code,var,log,run,public,ssl}dir="$home" \
        --certname test --facts_terminus json --no-report --color false --detailed-exitcodes \
        --modulepath "$SOURCE/examples/puppet/modules" "${@:2}" >"$OUT/notes" 2>&1 || status=$?
    prints "$1" echo $status
}

# manifest N: the example, and other jobs in plain `file` resources, whose texts depend on N.
manifest() {
    spec api idle group.count=1 env.RELEASE="$1" | head -c -1 >"$WORK/api.hcl"
    spec two idle "job+=$(group_block db idle)" >"$WORK/two.hcl"
    mkdir -p "$WORK/copied"
    spec copied idle >"$WORK/copied/spec"
    cat "$SOURCE/examples/puppet/site.pp" - >"$WORK/site.pp" <<END
file {
  '$PWD': ensure => directory, recurse => true, purge => true, force => true;
  '$PWD/api': ensure => directory, owner => nobody, group => nogroup, mode => '0750';
  '$PWD/api/spec': source => '$WORK/api.hcl', owner => nobody, mode => '0640', backup => '.bak',
    validate_cmd => '$JOBFS validate %';
  '$PWD/api/count': content => '$1';
  '$PWD/api/secrets': ensure => directory, mode => '0700', recurse => true, purge => true;
  '$PWD/api/secrets/key': content => Sensitive("$1\n"), backup => '.puppet-bak';
  '$PWD/api/secrets/empty': ensure => file, mode => '0400';
  ['$PWD/two', '$PWD/two/groups/db']: ensure => directory, mode => '0750';
  '$PWD/two/paused': ensure => present;
  '$PWD/two/groups/db/count': content => "$1\n", mode => '0664', group => nogroup;
  '$PWD/two/spec': content => file('$WORK/two.hcl');
  '$PWD/copied': source => '$WORK/copied', recurse => remote;
  '$node/meta/rack': content => 'r$1', backup => '.bak';
}
file { '$node/cordoned': ensure => file, require => Jobfs::Job['web'] }
END
}

test_file_and_the_module_create_change_and_remove() {
    local node before pids
    node=$(echo "$MOUNT"/nodes/*)
    mkdir old
    touch old/paused
    submit old idle
    manifest 2
    applies $CHANGED "$WORK/site.pp"
    health_is web healthy
    prints $'api\ncopied\ntwo\nweb' ls
    not grep 'old: .* resumed' ../events
    prints $'700 nobody\n640 nobody' stat -c '%a %U' api/secrets api/spec
    prints $'2\n2\n2' cat api/secrets/key two/groups/db/count api/count
    health_is two paused
    word_is "$node/status" cordoned

    before=$(cat ./*/revision)
    daemon_restart
    applies $UNCHANGED "$WORK/site.pp"
    prints "$before" cat ./*/revision

    manifest 1
    applies $CHANGED "$WORK/site.pp"
    prints $'1\n1\nr1' cat api/version api/secrets/key "$node/meta/rack"
    # Neither a backup nor a temporary file has ever been a secret or a key.
    not grep -E 'secret key.|meta/rack.' ../events

    rm "$node/cordoned"
    settle api
    before=$(cat api/revision) pids=$(job_pids api)
    spec api idle task.kill_timout=1s >"$WORK/bad.hcl"
    spec crash 'echo no config >&2; exit 1' restart.attempts=0 restart.mode=fail \
        update.progress_deadline=0s >"$WORK/crash.hcl"
    cat >"$WORK/last.pp" <<END
Jobfs::Job { mount => '$MOUNT' }
file {
  '$PWD/api/spec': source => '$WORK/bad.hcl';
  '$PWD/api/pause': ensure => file;
  '$PWD/api/count': content => '7', noop => true;
}
jobfs::job {
  'crash': spec => file('$WORK/crash.hcl');
  'web': ensure => paused, owner => 'nobody', spec => file('$PWD/web/spec');
  'two': ensure => absent;
}
END
    applies $CHANGED_AND_FAILED "$WORK/last.pp" --show_diff
    mentions "$OUT/notes" 'Error.*api/spec.*Invalid argument' 'Error.*api/pause.*not permitted' \
        '^\+7$' 'rollout of crash.*no config' 'Error.*rollout of crash'
    prints "$before" cat api/revision
    prints "$pids" job_pids api
    health_is web paused
    prints $'api\ncopied\ncrash\nweb' ls
}
