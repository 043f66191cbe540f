/* sched/core/ports.h: who holds which port of a node, and which ports a new alloc gets.
 *
 * Ports are counted twice, like memory: what is promised decides where allocs go, and what is
 * leaving decides when they may start. No question here costs more on a node with many allocs. */
#pragma once

#include "sched/base/random.h"
#include "sched/core/records.h"

#define TAKEN_PORT_PHRASE "the taken static port"

struct port_use {
    int n_promised; /* By allocs that are not being stopped, */
    int n_leaving; /* and by those that are, and have not gone yet. */
};

/* Zeroed means empty. */
struct port_table {
    const struct port_table *base; /* Answers for the pages that this one has not altered. */
    struct port_use **pages;
    int n_dynamic_promised; /* Distinct numbers of the dynamic range. */
};

/* A table that starts as `base` and can be altered without it. */
static inline struct port_table port_table_over(const struct port_table *base)
{
    return (struct port_table){.base = base, .n_dynamic_promised = base->n_dynamic_promised};
}

/* Adds `change` to each of the alloc's ports. A table always grows in the same arena. */
void port_table_add(struct port_table *table, struct arena *arena, const struct assignment *want,
                    struct port_use change);

/* In what follows, `leaving` is an alloc whose promise counts as given up, or NULL. */

/* How many promises stand between a port of a spec and its number. */
int port_count_rivals(const struct port_table *table, const struct port_spec *port,
                      const struct assignment *leaving);
int assignment_count_port(const struct assignment *want, int number);

bool ports_suffice(const struct port_table *table, const struct group_spec *group,
                   const struct assignment *leaving); /* The dynamic ones. */

/* NULL if the group can be promised its ports; otherwise a phrase like those of feasible.h. */
const char *ports_shortage(struct arena *arena, const struct port_table *table,
                           const struct group_spec *group, const struct assignment *leaving);

/* Chooses want->ports, of which there is no shortage, and promises them. */
void ports_grant(struct port_table *table, struct arena *arena, struct random *random,
                 const struct job_spec *spec, const struct group_spec *group,
                 struct assignment *want);

/* Whether an alloc that has been promised its ports may use them. Any other promise for one of them
 * is a later one with ignore_collision, so only the allocs that are leaving stand in its way. */
bool ports_are_free(const struct port_table *table, const struct assignment *want);
