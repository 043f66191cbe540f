#include "sched/core/remarks.h"

#include "sched/base/times.h"

void remark_note(struct remarks *remarks, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    *ARENA_PUSH(remarks->arena, remarks->notes, remarks->n_notes) =
        arena_vprintf(remarks->arena, format, arguments);
    va_end(arguments);
}

void remark_hint(struct remarks *remarks, const char *command, const char *purpose)
{
    *ARENA_PUSH(remarks->arena, remarks->hints, remarks->n_hints) =
        arena_printf(remarks->arena, "%-32s # %s", command, purpose);
}

void remark_hint_cause(struct remarks *remarks)
{
    remark_hint(remarks, "cat deployment/cause", "how it failed, and its last output");
}

const char *time_until(struct arena *arena, int64_t now_ms, int64_t at_ms)
{
    return duration_format(arena, (at_ms - now_ms + SECOND_MS - 1) / SECOND_MS * SECOND_MS);
}
