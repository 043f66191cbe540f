/* sched/template/work.h: what one check or rendering may spend, and how it fails.
 *
 * The first failure sticks. After it work_spend refuses everything, so a loop that pays for its
 * rounds ends by itself, and whatever a function returns is ignored. */
#pragma once

#include "sched/template/template.h"

#define NESTING_MAX 64 /* Of blocks and parentheses together, and of values. */
#define WORK_MEMORY_MAX_BYTES ((size_t)32 << 20)
#define WORK_BUDGET 80000000 /* A unit of cost is about a nanosecond. */
#define STEP_COST ((size_t)32)
#define CODE_CLASS_COST 128 /* Of asking what kind of character one beyond ASCII is. */

struct work {
    struct arena *arena;
    struct bytes source;
    size_t at; /* Where in the source a failure is reported. */
    size_t spent;
    enum template_outcome outcome;
    struct template_fault *fault;
};

bool work_is_sound(const struct work *work);
bool work_spend(struct work *work, size_t cost);
/* Whether that much more memory may be taken. Pays for filling it. */
bool work_reserve(struct work *work, size_t count, size_t size);

/* Both return false. */
__attribute__((format(printf, 2, 3))) bool work_fail(struct work *work, const char *format, ...);
bool work_exhaust(struct work *work);
/* A name from the source, fit for a message. */
const char *work_quote(const struct work *work, struct bytes name);

/* Pays for the bytes, and keeps `out` within TEMPLATE_OUTPUT_MAX_BYTES. */
bool work_append(struct work *work, struct text *out, struct bytes bytes);
bool work_puts(struct work *work, struct text *out, const char *string);
bool work_repeat(struct work *work, struct text *out, char byte, size_t count);
/* The same for bytes that are about to be appended in another way. */
bool work_has_room(struct work *work, const struct text *out, size_t length);
