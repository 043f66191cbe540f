#include "sched/core/principal.h"

#include <errno.h>
#include <inttypes.h>

const char *id_label(struct arena *arena, struct translator *translator, enum id_kind kind,
                     uint32_t number)
{
    struct principal who = {.number = number};

    if (translator)
        who = number ? translator->identify(translator, kind, number)
                     : (struct principal){.name = "root"};
    return who.name ? arena_strdup(arena, who.name) : arena_printf(arena, "%" PRIu32, who.number);
}

int id_require(struct translator *translator, enum id_kind kind, uint32_t number, struct error *err)
{
    if (!translator || number == 0 || !translator->identify(translator, kind, number).is_guess)
        return 0;
    return error_set(err, EIO,
                     "this host cannot look up the name of the %s %" PRIu32
                     ", which other hosts go by; try again once `getent` works",
                     kind == ID_USER ? "user" : "group", number);
}

bool id_is_stand_in(uint32_t number)
{
    return number >= STAND_IN_FIRST && number - STAND_IN_FIRST < STAND_IN_COUNT;
}
