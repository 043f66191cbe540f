- name: Remove the job
  ansible.builtin.file:
    path: "{{ jobfs_dir }}"
    state: absent

- name: Wait for its tasks to end
  ansible.builtin.command:
    argv: [timeout, "{{ jobfs_timeout }}", cat, "{{ jobfs_mount }}/removed/{{ jobfs_name }}/wait"]
    removes: "{{ jobfs_mount }}/removed/{{ jobfs_name }}"
  changed_when: false
  when: not ansible_check_mode
