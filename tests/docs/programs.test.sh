# shellcheck shell=bash
# The transcripts that start other programs than jobfs, from the top of the source tree.

# shellcheck source=tests/docs/lib.sh
. "$SOURCE/tests/docs/lib.sh"

test_simulator() {
    abridged
    stands_for build-test "$JOBFS_BUILD"
    stands_for 100000 3
    transcript docs/architecture.md#the-simulator
    noted 1 '^seeds 1 to 3 pass$'
    noted 1 '^seeds 4711 to 4711 pass$'
}

test_ansible() {
    needs_namespace # Ansible is never to reach a network.
    cd "$SOURCE" || return
    abridged
    stands_for ansible-playbook "ansible-playbook -e jobfs_mount=$MOUNT"
    export LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 ANSIBLE_REMOTE_TMP=$WORK/ansible \
        ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 ANSIBLE_GATHERING=explicit
    transcript docs/config-management.md#ansible
    health_is web healthy
    mentions "$MOUNT/jobs/web/spec" v2
}

test_puppet() {
    needs_namespace # Nor is Puppet. Its facts come from a file, so that none are gathered.
    local flags=(--{conf,code,var,log,run,public,ssl}dir="$WORK" --certname test --facts_terminus json)
    mkdir -p "$WORK/client_data/facts"
    jq -n '{name: "test", values: {jobfs_mount: env.MOUNT}}' >"$WORK/client_data/facts/test.json"
    cd "$SOURCE" || return
    abridged
    stands_for 'puppet apply' "LC_ALL=C.UTF-8 puppet apply ${flags[*]} --no-report"
    transcript docs/config-management.md#puppet
    health_is web healthy
}

# benchmark NAME FLAG...: for a transcript that only shows that it works.
benchmark() {
    cd "$SOURCE" || return
    abridged
    export PYTHONDONTWRITEBYTECODE=1
    stands_for "tests/bench/$1" "tests/bench/$* $WORK"
}

test_bench_run() {
    needs_namespace
    needs_cgroups
    benchmark run --results "$WORK/bench.json"
    transcript docs/performance.md#beside-other-supervisors:2
    noted 2 '^\| (One status read|Rolling update of 20) +\| [0-9.,]+ m?s'
    mentions "$WORK/bench.svg" '<circle'
}

test_bench_specs() {
    benchmark specs --quick
    transcript docs/performance.md#large-specs
    noted 4 '^[a-z]+( +[0-9]+){7}$'
}

test_bench_events() {
    benchmark events --quick
    transcript docs/performance.md#events
    noted 3 '^from .* [0-9.]+ ms'
    noted 1 '^wake-ups'
}

test_bench_queue() {
    benchmark queue --quick
    transcript docs/performance.md#long-queues
    noted 11 '^\| .*( \| [0-9.]+){3} \|$'
}
