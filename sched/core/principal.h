/* sched/core/principal.h: users and groups as hosts tell each other of them.
 *
 * The model holds this host's numbers, and the core compares those. In a cluster a translator turns
 * them into principals as records are encoded, and back as they are decoded. A principal that this
 * host lacks has a stand-in number. 0 is root on every host, and is never translated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sched/base/arena.h"
#include "sched/base/error.h"

/* Far above what useradd, directory services and container managers hand out by default. */
#define STAND_IN_FIRST 4200000000U
#define STAND_IN_COUNT 90000000U

enum id_kind { ID_USER, ID_GROUP };

struct principal {
    const char *name; /* NULL for a number that had no name where it was written. */
    uint32_t number; /* Tells principals apart only if they have no name. Never 0. */
    bool is_guess; /* It may have a name: the look-up failed. A record would never get that name. */
};

/* Different principals have different numbers. Names last as long as the translator. */
struct translator {
    struct principal (*identify)(struct translator *translator, enum id_kind kind, uint32_t number);
    uint32_t (*localize)(struct translator *translator, enum id_kind kind, struct principal who);
};

/* The name, else the number in digits; without a translator, always the digits. Not printable. */
const char *id_label(struct arena *arena, struct translator *translator, enum id_kind kind,
                     uint32_t number);

/* EIO if the translator, which may be NULL, can only guess who that is. */
int id_require(struct translator *translator, enum id_kind kind, uint32_t number,
               struct error *err);

/* Meaningful only in a cluster. */
bool id_is_stand_in(uint32_t number);
