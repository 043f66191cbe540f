#include "sched/node/shim/tree.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/common/process.h"

#define NEWEST_PIDS 64

static bool is_own_child(const struct process *process, const void *context)
{
    (void)context;
    return process->parent == getpid();
}

/* Parents come before their children. A group's list is whole however its processes fork; a look at
 * their children adds any that has been moved out of it, as a login by `su` may be. */
static struct processes tree_list(struct arena *arena, const struct cgroup *group, bool *is_steady)
{
    struct pids pids = {0};

    if (group->n_folders == 0 || !process_children(arena, getpid(), &pids))
        return processes_find(arena, is_own_child, NULL);
    cgroup_list(arena, group, &pids);
    return processes_beneath(arena, pids, is_steady);
}

/* Only if `pid` is a child of ours: then it keeps its pid until we reap it, and its group lies in a
 * session that holds nothing but the task. A signal to a group also reaches a child being forked.
 */
static void child_group_signal(pid_t pid, int number)
{
    siginfo_t ignored;

    if (waitid(P_PID, (id_t)pid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return;

    pid_t group = getpgid(pid);
    kill(group > 1 && group != getpgrp() ? -group : pid, number);
}

/* For a process that forks, exits and changes its session without pause: any listing is out of date
 * before it is complete, but such a process is always among the host's newest. */
static void newest_signal(int number)
{
    pid_t newest = process_newest_pid();

    for (pid_t pid = newest; pid > 1 && pid > newest - NEWEST_PIDS; pid--)
        child_group_signal(pid, number);
}

static struct processes tree_strike(struct arena *arena, const struct cgroup *group, int number,
                                    bool *is_steady)
{
    newest_signal(number);

    struct processes tree = tree_list(arena, group, is_steady);
    for (size_t i = 0; i < tree.count; i++) {
        child_group_signal(tree.items[i].pid, number);
        process_signal(&tree.items[i], number);
    }
    return tree;
}

bool group_ask_to_stop(pid_t main_pid, int number)
{
    return main_pid > 1 && kill(-main_pid, number) == 0 && kill(-main_pid, SIGCONT) == 0;
}

void tree_ask_to_stop(const struct cgroup *group, pid_t asked_group, int number)
{
    SCOPED_ARENA arena = {0};
    struct processes tree = tree_list(&arena, group, &(bool){true});

    for (size_t i = 0; i < tree.count; i++)
        if (asked_group == 0 || tree.items[i].group != asked_group) {
            process_signal(&tree.items[i], number);
            process_signal(&tree.items[i], SIGCONT);
        }
}

void tree_terminate_ignoring(const struct cgroup *group, int number)
{
    SCOPED_ARENA arena = {0};
    struct processes tree = tree_list(&arena, group, &(bool){true});

    for (size_t i = 0; i < tree.count; i++)
        if (number > 0 && number <= 64 && tree.items[i].ignored_signals >> (number - 1) & 1)
            process_signal(&tree.items[i], SIGTERM);
}

void tree_kill(const struct cgroup *group)
{
    SCOPED_ARENA arena = {0};

    tree_strike(&arena, group, SIGKILL, &(bool){true});
}

static bool has_mark(const struct process *process, const void *mark)
{
    return process_mark(process->pid) == *(const int64_t *)mark;
}

bool tree_kill_marked(const struct cgroup *group, int64_t mark)
{
    SCOPED_ARENA arena = {0};
    struct pids members = {0};
    bool has_living = false;

    cgroup_list(&arena, group, &members);

    struct processes all = group->n_folders > 0 ? processes_beneath(&arena, members, &(bool){true})
                                                : processes_find(&arena, has_mark, &mark);
    for (size_t i = 0; i < all.count; i++)
        if (!process_is_dead(&all.items[i]) && has_mark(&all.items[i], &mark)) {
            process_signal(&all.items[i], SIGKILL);
            has_living = true;
        }
    return has_living;
}

/* A thread in an uninterruptible wait, such as the parent of a vfork, stops as it comes out. */
static bool is_still(const struct process *thread)
{
    return strchr("TtDZX", thread->state);
}

static bool threads_are_still(struct arena *arena, pid_t pid)
{
    size_t n_threads = 0;
    const int64_t *threads = process_threads(arena, pid, &n_threads);

    for (size_t i = 0; i < n_threads; i++) {
        struct process thread;

        if (process_read((pid_t)threads[i], &thread) && !is_still(&thread))
            return false;
    }
    return n_threads > 0; /* One that has just gone may have forked first. */
}

bool tree_freeze(const struct cgroup *group)
{
    SCOPED_ARENA arena = {0};
    bool is_steady = true;
    struct processes tree = tree_strike(&arena, group, SIGSTOP, &is_steady);

    for (size_t i = 0; i < tree.count; i++) {
        const struct process *process = &tree.items[i];

        /* One that still ran when it was listed may have forked since, and a child that has just
         * died may have handed us children that the walk did not see. */
        if (!is_still(process) || !threads_are_still(&arena, process->pid) ||
            (process_is_dead(process) && is_own_child(process, NULL)))
            return false;
    }
    return is_steady;
}

void tree_thaw(const struct cgroup *group)
{
    SCOPED_ARENA arena = {0};
    struct processes tree = tree_list(&arena, group, &(bool){true});

    /* Children first, so that no parent sees a stopped child. */
    for (size_t i = tree.count; i-- > 0;)
        process_signal(&tree.items[i], SIGCONT);
}
