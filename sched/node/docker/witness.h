/* sched/node/docker/witness.h: what this host's kernel, not the engine, says about a container. */
#pragma once

#include <poll.h>

#include "sched/node/common/process.h"

/* False unless the process is in that container. An engine's pids may be those of another host or
 * namespace. */
bool container_process_read(const char *id, pid_t pid, struct process *process);

/* Podman does not notice an OOM kill, and the cgroup that counts them goes with the container. So
 * this must watch while it runs. */
struct oom_watch {
    int counter; /* Both start as -1. */
    int alarm; /* With cgroups v1. */
    uint64_t n_alarms;
    bool has_struck;
};

/* Does nothing if it is open, or if the cgroup cannot be found. */
void oom_watch_open(struct oom_watch *watch, const char *id, pid_t pid);
struct pollfd oom_watch_pollfd(const struct oom_watch *watch);

/* Whether there has been a kill. To be called whenever the descriptor may be ready. */
bool oom_watch_read(struct oom_watch *watch);
void oom_watch_close(struct oom_watch *watch);
