#include <errno.h>

#include "sched/node/aide/aide.h"

int aide_fetch(struct aide *aide)
{
    struct answer answer = {0};

    if (aide->task->n_artifacts > 0)
        answer.fault = (struct mishap){ENOSYS, "this build cannot fetch artifacts yet", ""};
    return errand_answer(&answer);
}
