- name: Check the state
  ansible.builtin.fail:
    msg: jobfs_state is '{{ jobfs_state }}'; it must be running, paused or absent
  when: jobfs_state not in ['running', 'paused', 'absent']

# Otherwise a removal would seem to have been done already.
- name: Check that jobfs is mounted
  ansible.builtin.stat:
    path: "{{ jobfs_mount }}/summary"
    get_attributes: false
    get_checksum: false
    get_mime: false
  register: jobfs_summary
  failed_when: not (jobfs_summary.stat.exists | default(false))

- name: Manage {{ jobfs_name }}
  ansible.builtin.include_tasks:
    file: "{{ 'absent' if jobfs_state == 'absent' else 'present' }}.yml"
  vars:
    jobfs_dir: "{{ jobfs_mount }}/jobs/{{ jobfs_name }}"
