#include "fs/fuse/interrupt.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MASK_OF(signal) (UINT64_C(1) << ((signal)-1))
#define HARMLESS_MASK                                                            \
    (MASK_OF(SIGCHLD) | MASK_OF(SIGWINCH) | MASK_OF(SIGURG) | MASK_OF(SIGCONT) | \
     MASK_OF(SIGSTOP) | MASK_OF(SIGTSTP) | MASK_OF(SIGTTIN) | MASK_OF(SIGTTOU))

bool proc_is_ours(void)
{
    char self[16] = {0};

    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static FILE *proc_open(pid_t pid, const char *name)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return proc_is_ours() ? fopen(path, "re") : NULL;
}

/* Whether the line is that field's. */
static bool add_mask(const char *line, const char *field, uint64_t *mask)
{
    if (strncmp(line, field, strlen(field)) != 0)
        return false;
    *mask |= strtoull(line + strlen(field), NULL, 16);
    return true;
}

bool interrupt_is_harmless(pid_t pid)
{
    const int n_fields = 4;
    char line[256];
    uint64_t pending = 0, unwanted = 0;
    int n_found = 0;
    FILE *status = proc_open(pid, "status");

    if (!status)
        return false;
    while (fgets(line, sizeof line, status))
        n_found += add_mask(line, "SigPnd:", &pending) || add_mask(line, "ShdPnd:", &pending) ||
                   add_mask(line, "SigBlk:", &unwanted) || add_mask(line, "SigIgn:", &unwanted);
    fclose(status);
    return n_found == n_fields && (pending & ~unwanted & ~HARMLESS_MASK) == 0;
}

/* A thread that ends gives up its memory before its files. The size comes first in `statm`. */
static bool is_ending(pid_t pid)
{
    FILE *sizes = proc_open(pid, "statm");

    if (!sizes)
        return false;

    int digit = fgetc(sizes);

    fclose(sizes);
    return digit == '0' || digit == EOF;
}

int interrupt_fatal_signal(pid_t pid)
{
    const int exit_code_field = 52;
    char line[2048] = {0};
    /* Reading `stat` waits for an execve(), which may be the very thing that waits for its flush.
     */
    FILE *stat = is_ending(pid) ? proc_open(pid, "stat") : NULL;

    if (!stat)
        return 0;

    /* The second field is the program's name, which may hold anything. */
    const char *field = fread(line, 1, sizeof line - 1, stat) > 0 ? strrchr(line, ')') : NULL;

    fclose(stat);
    for (int i = 2; field && i < exit_code_field; i++)
        field = strchr(field + 1, ' ');

    int status = field ? (int)strtol(field, NULL, 10) : 0;

    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
