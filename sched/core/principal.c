#include "sched/core/principal.h"

#include <inttypes.h>

const char *id_label(struct arena *arena, struct translator *translator, enum id_kind kind,
                     uint32_t number)
{
    struct principal who = {NULL, number};

    if (translator)
        who =
            number ? translator->identify(translator, kind, number) : (struct principal){"root", 0};
    return who.name ? arena_strdup(arena, who.name) : arena_printf(arena, "%" PRIu32, who.number);
}

bool id_is_stand_in(uint32_t number)
{
    return number >= STAND_IN_FIRST && number - STAND_IN_FIRST < STAND_IN_COUNT;
}
