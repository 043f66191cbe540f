#include "sched/core/ports.h"

#include <assert.h>

#define PAGE_PORTS 128
#define N_PAGES (PORT_MAX / PAGE_PORTS + 1)
#define N_DYNAMIC_PORTS (DYNAMIC_PORT_MAX - DYNAMIC_PORT_MIN + 1)
#define RANDOM_TRIES 16

static bool is_dynamic(int number)
{
    return number >= DYNAMIC_PORT_MIN && number <= DYNAMIC_PORT_MAX;
}

static const struct port_use *table_page(const struct port_table *table, int number)
{
    for (; table; table = table->base)
        if (table->pages && table->pages[number / PAGE_PORTS])
            return table->pages[number / PAGE_PORTS];
    return NULL;
}

static struct port_use table_get(const struct port_table *table, int number)
{
    const struct port_use *page = table_page(table, number);

    return page ? page[number % PAGE_PORTS] : (struct port_use){0};
}

static void table_add(struct port_table *table, struct arena *arena, int number,
                      struct port_use change)
{
    if (!table->pages)
        table->pages = arena_alloc(arena, N_PAGES, sizeof *table->pages);

    struct port_use **page = &table->pages[number / PAGE_PORTS];
    if (!*page) {
        const struct port_use *below = table_page(table->base, number);

        *page = below ? arena_copy(arena, below, PAGE_PORTS, sizeof *below)
                      : arena_alloc(arena, PAGE_PORTS, sizeof *below);
    }

    struct port_use *use = &(*page)[number % PAGE_PORTS];
    bool was_promised = use->n_promised > 0;
    use->n_promised += change.n_promised;
    use->n_leaving += change.n_leaving;
    if (is_dynamic(number))
        table->n_dynamic_promised += (use->n_promised > 0) - was_promised;
}

void port_table_add(struct port_table *table, struct arena *arena, const struct assignment *want,
                    struct port_use change)
{
    for (size_t i = 0; i < want->n_ports; i++)
        table_add(table, arena, want->ports[i].number, change);
}

/* ---- Whether a group fits ---- */

int assignment_count_port(const struct assignment *want, int number)
{
    int count = 0;

    for (size_t i = 0; want && i < want->n_ports; i++)
        count += want->ports[i].number == number;
    return count;
}

int port_count_rivals(const struct port_table *table, const struct port_spec *port,
                      const struct assignment *leaving)
{
    if (port->number == 0 || port->ignores_collision)
        return 0;

    int n_promised = table_get(table, port->number).n_promised;
    return n_promised > 0 ? n_promised - assignment_count_port(leaving, port->number) : 0;
}

bool ports_suffice(const struct port_table *table, const struct group_spec *group,
                   const struct assignment *leaving)
{
    int n_free = N_DYNAMIC_PORTS - table->n_dynamic_promised;
    int n_needed = 0;

    for (size_t i = 0; i < group->n_ports; i++) {
        int number = group->ports[i].number;

        n_needed += number == 0;
        n_free -= is_dynamic(number) &&
                  table_get(table, number).n_promised <= assignment_count_port(leaving, number);
    }
    for (size_t i = 0; leaving && i < leaving->n_ports; i++)
        n_free += is_dynamic(leaving->ports[i].number) &&
                  table_get(table, leaving->ports[i].number).n_promised == 1;
    return n_needed == 0 || n_needed <= n_free;
}

const char *ports_shortage(struct arena *arena, const struct port_table *table,
                           const struct group_spec *group, const struct assignment *leaving)
{
    if (group->n_ports == 0)
        return NULL;
    for (size_t i = 0; i < group->n_ports; i++)
        if (port_count_rivals(table, &group->ports[i], leaving) > 0)
            return arena_printf(arena, TAKEN_PORT_PHRASE " %s",
                                printable(arena, bytes_of(group->ports[i].label), NAME_MAX_BYTES));
    return ports_suffice(table, group, leaving) ? NULL : "too few dynamic ports";
}

/* ---- Granting ---- */

static bool spec_has_static_port(const struct job_spec *spec, int number)
{
    for (size_t i = 0; i < spec->n_groups; i++)
        for (size_t j = 0; j < spec->groups[i].n_ports; j++)
            if (spec->groups[i].ports[j].number == number)
                return true;
    return false;
}

/* Where nearly all are taken, the range is searched; and at worst the alloc gets a port that
 * another is about to give up, and waits for it. */
static int dynamic_port_choose(const struct port_table *table, struct random *random,
                               const struct job_spec *spec)
{
    int offset = 0;
    int fallback = 0;

    for (int i = 0; i < RANDOM_TRIES + N_DYNAMIC_PORTS; i++) {
        offset = i < RANDOM_TRIES ? (int)random_below(random, N_DYNAMIC_PORTS)
                                  : (offset + 1) % N_DYNAMIC_PORTS;

        int number = DYNAMIC_PORT_MIN + offset;
        struct port_use use = table_get(table, number);
        if (use.n_promised > 0)
            continue;
        if (use.n_leaving == 0 && !spec_has_static_port(spec, number))
            return number;
        fallback = number;
    }
    assert(fallback != 0);
    return fallback;
}

void ports_grant(struct port_table *table, struct arena *arena, struct random *random,
                 const struct job_spec *spec, const struct group_spec *group,
                 struct assignment *want)
{
    const struct port_use promise = {.n_promised = 1};

    if (group->n_ports == 0)
        return;
    want->ports = arena_alloc(arena, group->n_ports, sizeof *want->ports);
    want->n_ports = group->n_ports;
    for (size_t i = 0; i < group->n_ports; i++) {
        const struct port_spec *port = &group->ports[i];

        want->ports[i] = (struct port_grant){port->label, port->task, port->number,
                                             port->number != 0 && port->ignores_collision};
        if (port->number != 0)
            table_add(table, arena, port->number, promise);
    }
    for (struct port_grant *grant = want->ports; grant < want->ports + want->n_ports; grant++) {
        if (grant->number != 0)
            continue;
        grant->number = dynamic_port_choose(table, random, spec);
        table_add(table, arena, grant->number, promise);
    }
}

bool ports_are_free(const struct port_table *table, const struct assignment *want)
{
    for (size_t i = 0; i < want->n_ports; i++)
        if (!want->ports[i].is_shared && table_get(table, want->ports[i].number).n_leaving > 0)
            return false;
    return true;
}
