/* sched/base/fault_point.h: the moments at which tests/campaign/ kills a process or cuts the power.
 *
 * They exist only in builds with JOBFS_TESTS, and do nothing there unless the campaign's library is
 * preloaded. The campaign finds their names in the sources, and fails if its load misses one. */
#pragma once

#ifdef JOBFS_FAULT_POINTS
__attribute__((weak)) void fault_point_reach(const char *name);

static inline void fault_point_pass(const char *name)
{
    if (fault_point_reach)
        fault_point_reach(name);
}

#define FAULT_POINT(name) fault_point_pass(name)
#else
#define FAULT_POINT(name) ((void)0)
#endif
