#include "sched/node/docker/chore.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/folders.h"
#include "sched/node/docker/image.h"

#define ENGINE_TIMEOUT_MS 30000

static struct chore_result *result;
static pid_t shim;

static void announce(const char *note)
{
    result->note = note;
    kill(shim, SIGCHLD);
}

static void termination_mask(int how)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(how, &signals, NULL);
}

/* As fork(). */
static pid_t child_fork(struct chore *chore)
{
    if (!result) {
        void *shared =
            mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

        if (shared == MAP_FAILED)
            return -1;
        chore->result = result = shared;
    }
    *result = (struct chore_result){0};
    shim = getpid();

    pid_t pid = fork();
    if (pid > 0)
        chore->pid = pid;
    if (pid != 0)
        return pid;
    descriptors_close_from(SHIM_FD_LISTENER); /* The daemon must see the shim's end. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    termination_mask(SIG_UNBLOCK);
    if (getppid() != shim)
        _exit(EXIT_FAILURE);
    return 0;
}

static _Noreturn void child_finish(void)
{
    result->is_complete = true;
    _exit(EXIT_SUCCESS);
}

static int container_prepare(const struct launch *launch, struct fault *fault)
{
    SCOPED_ARENA arena = {0};
    SCOPED_ENVIRONMENT environment = environment_open(&arena, launch, NULL);
    json_auto_t *settings = settings_load(launch->config, environment);
    SCOPED_API api = {0};
    const struct setup setup = {&arena, launch, environment, settings, &api, fault};
    struct error err;

    umask(0);
    if (!settings)
        return fault_set(fault, EPROTO, "jobfs-docker does not understand this daemon", "");
    if (folders_grant_container(launch, &err) < 0 ||
        api_open(&api, launch->docker_host, ENGINE_TIMEOUT_MS, &err) < 0)
        return fault_set(fault, err.code, err.message, "");

    int rc = image_provide(&setup, announce);
    if (rc < 0)
        return rc;
    /* An engine would finish a creation that we gave up, perhaps after the search for it. */
    termination_mask(SIG_BLOCK);
    announce(NULL);
    result->address = api.address;
    result->has_tty = setting_flag(settings, "tty");
    return container_create(&setup, result->id, result->ip);
}

bool chore_prepare(struct chore *chore, const struct launch *launch)
{
    pid_t pid = child_fork(chore);

    if (pid != 0)
        return pid > 0;
    if (container_prepare(launch, &result->fault) == 0)
        result->fault.code = 0;
    child_finish();
}

void chore_cancel(const struct chore *chore)
{
    if (chore->pid > 0)
        kill(chore->pid, SIGTERM);
}

bool chore_discard(struct chore *chore)
{
    pid_t pid = child_fork(chore);

    if (pid != 0)
        return pid > 0;
    container_discard(announce);
    child_finish();
}

bool chore_has_ended(struct chore *chore)
{
    if (chore->pid > 0 && waitpid(chore->pid, NULL, WNOHANG) != 0)
        chore->pid = 0;
    return chore->pid == 0;
}
