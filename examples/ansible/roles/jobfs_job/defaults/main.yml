# Required: jobfs_name, and, unless the job is to be absent, jobfs_spec, the text of its job file.
jobfs_mount: /run/jobfs
jobfs_state: running # Or paused, or absent.
jobfs_owner: root # The user that its tasks run as.
jobfs_counts: {} # By group. One that is left out is for the spec, an operator or an autoscaler to set.
jobfs_secrets: {} # By key. Others that the job has are left alone.
jobfs_timeout: 600 # Seconds to wait for the rollout.
