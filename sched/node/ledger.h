/* sched/node/ledger.h: what a task has been supplied with: the file `supplied` beside its attempts.
 * A released format.
 *
 * It is lines of "KEY VALUE", of which unknown ones are skipped. It is not synced: after a power
 * loss no task runs, and each start renders anew. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define DIGEST_BYTES 65

struct digest {
    char hex[DIGEST_BYTES];
};

struct ledger {
    bool is_fetched;
    int64_t rendered_at_ms; /* For the latest start. */
    struct digest *told; /* What the task knows of each template, and last of the secrets. */
    size_t n_told;
    struct text secrets; /* A line for each name that may be in its secrets/. */
};

/* What the file does not have is zero. */
struct ledger ledger_load(const char *records, size_t n_told);
void ledger_release(struct ledger *ledger);

/* Makes the folders that it needs. A failure costs at worst another download, signal or restart. */
int ledger_store(const struct ledger *ledger, const char *records);

/* Whether `secrets` has the name. */
bool ledger_has_secret(const struct ledger *ledger, const char *name);
