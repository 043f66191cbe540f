/* tests/unit/store/fixture.h: one store under test, driven and observed as text.
 *
 * A transaction is written as words: `a=1` puts the body 1 under the key a, `a=` deletes it, and
 * `a@3` guards on its revision. The kind is "job" unless the key reads `kind/a`.
 *
 * The trace has an entry for each callback: "feed 3: a@3=1 b@3=" and "ok", or the errno's name. */
#pragma once

#include "sched/base/arena.h"
#include "sched/base/text.h"
#include "store/store.h"

extern struct fixture {
    uv_loop_t loop;
    struct store *store;
    const char *folder; /* Empty at the start of each test. */
    struct error err; /* Of the latest failure. */
    int64_t revision; /* The latest that was fed. */
    struct text trace;
    struct arena arena;
} fixture;

/* Each back end's test program defines these. */
int backend_open(store_feed_fn *feed); /* The same store for one `fixture.folder`. */
void backend_settle(void); /* Runs the loop until every commit has its answer. */

int fixture_setup(void **state);
int fixture_teardown(void **state);

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

int fixture_try_open(void);
void fixture_close(void);
const char *fixture_open(void); /* Closes first if need be. Returns the trace. */

struct store_transaction transaction_parse(const char *words);
void fixture_submit(const char *words);
const char *fixture_settle(void); /* Waits for every commit. Returns the trace, and empties it. */
const char *fixture_commit(const char *words); /* Both of the above. */

/* Runs `work` in a child, on an open store, and kills it with SIGKILL when `work` returns. */
void fixture_crash_after(void (*work)(void));

/* Runs what every back end must pass. Returns the number of failures. */
int contract_run(void);
