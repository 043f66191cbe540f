/* sched/engine/clock_watch.h: tells when the wall clock jumps: when it is set, or after a suspend.
 *
 * The loop's timers count time that has passed awake, so one that stands for an instant is wrong
 * from then on. Costs no wake-up otherwise. */
#pragma once

#include <uv.h>

/* NULL where the kernel cannot tell. */
struct clock_watch *clock_watch_open(uv_loop_t *loop, void (*on_jump)(void *context),
                                     void *context);
void clock_watch_close(struct clock_watch *watch); /* Takes NULL too. */
