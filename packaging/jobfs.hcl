## The settings of `jobfs mount --config FILE`; jobfs.hcl(5) describes them.
##
## Each is a flag with underscores for its dashes, and a flag overrides it. The values below are
## examples. After a change, run `systemctl restart jobfs`; tasks keep running.

## ---- Host ----

## Where the database, the logs and the folders of tasks are. The default is /var/lib/jobfs for
## root, else $XDG_STATE_HOME/jobfs or ~/.local/state/jobfs.
# state_dir = "/var/lib/jobfs"

## A group, by name or number, that may use the mount. By default only the user of the daemon may.
# group = "ops"

## Stop the tasks whenever the daemon ends. By default they outlive it. Leave it off under systemd,
## where jobfs-tasks.service stops them at a shutdown.
# stop_on_exit = false

## Register the *.hcl, *.nomad and *.json files of this folder, and again when they change.
# watch = "/srv/jobs"

## Remove a job when its watched file is deleted.
# watch_prune = false

## ---- Node ----

## The name of this node. The default is the one that the state folder has, else the name of the
## host.
# node_name = "web1"

## The datacenter that jobs ask for. The default is dc1.
# datacenter = "dc1"

## The value of ${node.class}.
# node_class = "large"

## The pool that jobs ask for. The default is the pool named default.
# node_pool = "default"

## Values of ${meta.KEY}, for constraints.
# meta = { rack = "r7" }

## Where the ports of its tasks are reached. The default is the first IPv4 address that is up.
# address = "10.0.0.1"

## The CPU to hand out, in MHz. By default it is measured.
# cpu = 8000

## The memory to hand out, in MB. By default it is measured.
# memory = 16384

## The job types that may evict others: any of service, batch, system and sysbatch, or none. The
## default is system.
# preempt = ["system"]

## ---- Tasks ----

## The cgroup under which tasks get theirs. The default is that of the daemon. jobfs.service sets it
## by a flag.
# cgroup_parent = "/jobs"

## Folders that jobs may mount, each by its absolute path.
# host_volume = { pgdata = "/srv/pgdata" }

## The engine of the docker driver. The default is $DOCKER_HOST, else unix:///var/run/docker.sock.
# docker_host = "unix:///var/run/docker.sock"

## ---- Cluster ----

## Keep the state in etcd, and share it with other hosts. Whoever can write there can run anything
## on every node. The settings below need this one.
# etcd = ["https://10.0.0.1:2379", "https://10.0.0.2:2379"]

## What the keys of this cluster begin with. The default is /jobfs/.
# etcd_prefix = "/jobfs/"

## Accept http:// for endpoints beyond loopback.
# etcd_plain_http = false

## Leave compacting the history of etcd to others.
# etcd_no_compact = false

## Who signs for etcd and for the other hosts.
# tls_ca = "/etc/jobfs/ca.crt"

## The certificate of this host.
# tls_cert = "/etc/jobfs/node.crt"

## The key of that certificate.
# tls_key = "/etc/jobfs/node.key"

## Serve the logs of this node to the other mounts. It needs the three TLS files.
# listen = "0.0.0.0:4650"

## Be an admin host, which mounts the cluster and runs nothing.
# no_tasks = false
