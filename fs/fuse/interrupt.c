#include "fs/fuse/interrupt.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MASK_OF(signal) (UINT64_C(1) << ((signal)-1))
#define HARMLESS_MASK                                                            \
    (MASK_OF(SIGCHLD) | MASK_OF(SIGWINCH) | MASK_OF(SIGURG) | MASK_OF(SIGCONT) | \
     MASK_OF(SIGSTOP) | MASK_OF(SIGTSTP) | MASK_OF(SIGTTIN) | MASK_OF(SIGTTOU))

/* A /proc of another pid namespace would describe a stranger. */
static bool proc_is_ours(void)
{
    char self[16] = {0};

    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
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
    char path[32], line[256];
    uint64_t pending = 0, unwanted = 0;
    int n_found = 0;

    snprintf(path, sizeof path, "/proc/%d/status", pid);

    FILE *status = proc_is_ours() ? fopen(path, "re") : NULL;

    if (!status)
        return false;
    while (fgets(line, sizeof line, status))
        n_found += add_mask(line, "SigPnd:", &pending) || add_mask(line, "ShdPnd:", &pending) ||
                   add_mask(line, "SigBlk:", &unwanted) || add_mask(line, "SigIgn:", &unwanted);
    fclose(status);
    return n_found == n_fields && (pending & ~unwanted & ~HARMLESS_MASK) == 0;
}
