#include "sched/spec/validate.h"

void docker_validate(struct source *source, struct view task, struct view group,
                     const json_t *ports)
{
    (void)source;
    (void)task;
    (void)group;
    (void)ports;
}
