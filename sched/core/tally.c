#include "sched/core/tally.h"

#include "sched/core/slot.h"

static void tally_count(struct tally *tally, enum slot_condition condition)
{
    tally->wanted++;
    switch (condition) {
    case SLOT_EMPTY:
        break;
    case SLOT_STARTING:
        tally->starting++;
        break;
    case SLOT_HEALTHY:
        tally->healthy++;
        break;
    case SLOT_OUTDATED:
        tally->outdated++;
        break;
    case SLOT_WORKING:
        tally->running++;
        break;
    case SLOT_COMPLETE:
        tally->complete++;
        break;
    case SLOT_UNHEALTHY:
        tally->unhealthy++;
        break;
    case SLOT_FAILED:
        tally->failed++;
        break;
    }
}

struct tally crew_tally(const struct roster *roster, const struct crew *crew)
{
    struct tally tally = {.blocked = crew->progress->n_blocked};

    EACH_SLOT (crew, slot) {
        tally.stopping += slot->n_leaving + (slot->outgoing != NULL);
        if (!slot->is_wanted) {
            tally.stopping += slot->current != NULL;
            continue;
        }

        enum slot_condition condition = slot_condition(roster, crew, slot);
        if (slot->is_canary) {
            tally.canaries_wanted++;
            tally.canaries_healthy += condition == SLOT_HEALTHY;
        }
        if (!slot->is_canary || roster->is_per_node)
            tally_count(&tally, condition);
        if (condition == SLOT_OUTDATED && alloc_is_healthy(slot->current))
            tally.outdated_healthy++;
    }
    return tally;
}

void tally_add(struct tally *total, const struct tally *part)
{
    total->wanted += part->wanted;
    total->healthy += part->healthy;
    total->starting += part->starting;
    total->running += part->running;
    total->complete += part->complete;
    total->unhealthy += part->unhealthy;
    total->failed += part->failed;
    total->outdated += part->outdated;
    total->outdated_healthy += part->outdated_healthy;
    total->blocked += part->blocked;
    total->stopping += part->stopping;
    total->canaries_wanted += part->canaries_wanted;
    total->canaries_healthy += part->canaries_healthy;
}

struct tally roster_tally(const struct roster *roster)
{
    struct tally total = {0};

    for (size_t i = 0; i < roster->n_crews; i++) {
        struct tally part = crew_tally(roster, &roster->crews[i]);

        tally_add(&total, &part);
    }
    for (size_t i = 0; i < roster->n_strays; i++)
        total.stopping += alloc_is_present(roster->strays[i]);
    return total;
}

bool tally_has_proven_canaries(const struct tally *tally)
{
    return tally->canaries_wanted > 0 && tally->canaries_healthy == tally->canaries_wanted;
}
