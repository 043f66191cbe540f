# ansible-playbook -i localhost, -c local site.yml [-e release=v2] [-e jobfs_state=paused]
- name: Run the web job
  hosts: all
  gather_facts: false
  vars:
    release: v1
  roles:
    - role: jobfs_job
      jobfs_name: web
      jobfs_owner: nobody
      jobfs_spec: "{{ lookup('template', 'web.nomad.hcl.j2', convert_data=false) }}"
      jobfs_counts: { web: 2 }
      jobfs_secrets: { token: take this from a vault }
