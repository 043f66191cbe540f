- name: Make the job's directory
  ansible.builtin.file:
    path: "{{ jobfs_dir }}"
    state: directory
    owner: "{{ jobfs_owner }}"
    mode: "0755"

# The pause and the secrets come before the spec, so that they hold from the first moment.
- name: Write the job's files
  block:
    - name: Pause the job
      ansible.builtin.copy:
        dest: "{{ jobfs_dir }}/paused"
        content: "paused by Ansible\n"
        force: false
        mode: "0644"
      when: jobfs_state == 'paused'

    - name: Write the secrets
      ansible.builtin.copy:
        dest: "{{ jobfs_dir }}/secrets/{{ item }}"
        content: "{{ jobfs_secrets[item] }}"
        owner: "{{ jobfs_owner }}"
        mode: "0600"
      loop: "{{ jobfs_secrets | list }}"
      no_log: true

    - name: Write the spec
      ansible.builtin.copy:
        dest: "{{ jobfs_dir }}/spec"
        content: "{{ jobfs_spec }}"
        owner: "{{ jobfs_owner }}"
        mode: "0640"

    # After the spec, which scales a group when it changes that group's count.
    - name: Write the counts
      ansible.builtin.copy:
        dest: "{{ jobfs_dir }}/groups/{{ item.key }}/count"
        content: "{{ item.value }}\n"
      loop: "{{ jobfs_counts | dict2items }}"

    - name: Resume the job
      ansible.builtin.file:
        path: "{{ jobfs_dir }}/paused"
        state: absent
      when: jobfs_state == 'running'
  rescue:
    - name: Read why the write was refused
      ansible.builtin.slurp:
        src: "{{ jobfs_dir }}/error"
      register: jobfs_error

    - name: Fail with that reason
      ansible.builtin.fail:
        msg: "{{ jobfs_error.content | b64decode | trim or 'the task before the last says why' }}"

# It returns at once for a job that is well, and fails in every run while the rollout has failed.
- name: Wait for the rollout
  ansible.builtin.shell:
    chdir: "{{ jobfs_dir }}/deployment"
    cmd: >-
      timeout {{ jobfs_timeout | int }} cat {{ 'wait.paused' if jobfs_state == 'paused' else 'wait' }} ||
      { cat status cause >&2; exit 1; }
  changed_when: false
  when: not ansible_check_mode
