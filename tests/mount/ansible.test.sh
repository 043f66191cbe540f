# shellcheck shell=bash
# Ansible's own modules, and the role in examples/. Tasks are costly, so each counts.

# play PLAYBOOK [FLAG...]: its output goes to the notes, which a failed case prints.
play() {
    needs_namespace # Ansible is never to reach a network.
    # Its modules then come from the installed package, compiled, and not as source from a zip file.
    mkdir -p "$WORK/python"
    echo 'import ansible' >"$WORK/python/sitecustomize.py"
    printf '%s\n' '[defaults]' 'internal_poll_interval = 0.02' >"$WORK/python/ansible.cfg"
    PYTHONPATH=$WORK/python HOME=$WORK LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 \
        ANSIBLE_MODULE_COMPRESSION=ZIP_STORED ANSIBLE_CONFIG=$WORK/python/ansible.cfg \
        ANSIBLE_REMOTE_TMP=$WORK/ansible ANSIBLE_ROLES_PATH=$SOURCE/examples/ansible/roles \
        ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 ANSIBLE_GATHERING=explicit \
        ansible-playbook -i localhost, -c local -e "jobfs_mount=$MOUNT" "$@" 2>&1 | cat >"$OUT/notes"
    return "${PIPESTATUS[0]}"
}

# playbook NAME: takes its tasks from the standard input.
playbook() {
    { printf '%s\n' '- hosts: all' '  tasks:' && sed 's/^/  /'; } >"$WORK/$1.yml"
}

revisions() {
    cat "$MOUNT"/jobs/*/revision
}

test_modules_create_change_and_remove() {
    local jobs=$PWD node before pid
    node=$(echo "$MOUNT"/nodes/*)
    spec web idle group.count=1 'env.RELEASE={{ n }}' >"$WORK/web.j2"
    spec web idle task.kill_timout=1s >"$WORK/bad.hcl"
    spec two 'note started; idle' "job+=$(group_block db idle)" | head -c -1 >"$WORK/two.hcl"
    playbook site <<END
- file: {path: $jobs/web/secrets, state: directory, owner: nobody, group: nogroup, mode: "0700"}
- template: {src: web.j2, dest: $jobs/web/spec, owner: nobody, mode: "0640", backup: true,
             validate: "$JOBFS validate %s"}
- copy: {content: "{{ n }}", dest: $jobs/web/count}
- copy: {content: "{{ n }}\n", dest: $jobs/web/secrets/key, backup: true}
- lineinfile: {line: "r{{ n }}", regexp: ., path: $node/meta/rack, create: true}
- when: n == '2'
  block:
  - file: {path: $jobs/two/groups/db, state: directory}
  - file: {path: $jobs/two/paused, state: touch, modification_time: preserve, access_time: preserve}
  - copy: {src: two.hcl, dest: $jobs/two/spec}
  - lineinfile: {line: "3", regexp: ., path: $jobs/two/groups/db/count, mode: "0664"}
END
    play "$WORK/site.yml" -e n=2
    settle web
    prints $'nobody\nnobody' ps -o user= -p "$(task_pid web main.0),$(task_pid web main.1)"
    prints $'700 nobody\n640 nobody' stat -c '%a %U' web/secrets web/spec
    prints $'r2\n3' cat "$node/meta/rack" two/groups/db/count
    health_is two paused

    before=$(revisions)
    daemon_restart
    play "$WORK/site.yml" -e n=2
    mentions "$OUT/notes" 'ok=9 +changed=0'
    prints "$before" revisions

    play "$WORK/site.yml" -e n=1
    settle web
    prints $'1\n1\nr1' cat web/version web/secrets/key "$node/meta/rack"
    not grep 'secret key\.' web/events # The backup.
    pid=$(task_pid web main.0)
    before=$(cat web/revision)

    playbook last <<END
- {copy: {content: "7", dest: $jobs/web/count}, check_mode: true, diff: true}
- {copy: {src: bad.hcl, dest: $jobs/web/spec}, ignore_errors: true}
- {file: {path: $jobs/web/pause, state: touch}, ignore_errors: true}
- file: {path: $jobs/two, state: absent}
END
    play "$WORK/last.yml"
    mentions "$OUT/notes" '^-1$' '^\+7$' 'Invalid argument' 'not permitted' 'ignored=2'
    prints "$before" cat web/revision
    prints "$pid" task_pid web main.0
    prints web ls
    not grep 'two: .* resumed' ../events
}

test_the_role_waits_for_the_rollout() {
    local site=$SOURCE/examples/ansible/site.yml
    play "$site"
    health_is web healthy
    prints $'2\ntake this from a vault' cat web/count web/secrets/token
    play "$site"
    mentions "$OUT/notes" 'changed=0 .* failed=0'

    spec crash 'echo no config >&2; exit 1' restart.attempts=0 restart.mode=fail \
        update.progress_deadline=0s >"$WORK/crash.hcl"
    playbook last <<END
- block:
  - include_role: {name: jobfs_job}
    vars: {jobfs_name: web, jobfs_owner: nobody, jobfs_state: paused,
           jobfs_spec: 'job "web" { typ = 1 }'}
  rescue:
  - command: grep -q Ansible $PWD/web/paused
  - include_role: {name: jobfs_job}
    vars: {jobfs_name: web, jobfs_state: absent}
- include_role: {name: jobfs_job}
  vars: {jobfs_name: crash, jobfs_spec: "{{ lookup('file', 'crash.hcl') }}"}
END
    not play "$WORK/last.yml"
    mentions "$OUT/notes" 'spec:1:13: unknown attribute' 'Operation canceled.*no config'
    prints crash ls
    runs web 0
}
