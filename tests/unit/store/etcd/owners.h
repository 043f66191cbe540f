/* tests/unit/store/etcd/owners.h: several stores on one loop, driven and observed as text.
 *
 * In a transaction, `a=1` puts, `a~1` puts under the lease, `a=` deletes, and `a@3` guards; a
 * leading `!` asks for a turn. The trace has an entry for each callback: "[a=1 b=]" for the feed,
 * "ok" or an errno's name for a commit, and "out" or "in" when touch is lost or regained. A long
 * body shows as its length and a checksum. Each test has a prefix of its own. */
#pragma once

#include <string.h>

#include "sched/base/text.h"
#include "store/store.h"
#include "tests/unit/store/etcd/members.h"
#include "tests/unit/unit.h"

struct owner {
    struct etcd_config config; /* All members, unless the test changes it before opening. */
    const char *endpoints[MEMBERS_MAX + 1];
    struct store *store;
    const char *complaint; /* For the feed to return. */
    struct text trace;
    int64_t revision; /* Of the latest feed. */
    size_t n_outstanding;
    struct error err; /* Of the latest open or commit that failed. */
    enum store_touch touch;
    struct error fault;
    size_t n_faults; /* Calls of on_touch with one. */
};

extern struct owner alice, bob;
extern uv_loop_t loop;
extern struct arena scratch; /* Lasts for one test. */

int owners_setup(void **state); /* Starts the members too, if need be. */
int owners_teardown(void **state);

#define OWNERS_TEST(name) cmocka_unit_test_setup_teardown(name, owners_setup, owners_teardown)

/* Runs the loop until `condition` holds, and fails if that takes absurdly long. */
#define AWAIT(condition)                                   \
    for (uint64_t started_ms_ = clock_ms(); !(condition);) \
    loop_turn(started_ms_, #condition)

uint64_t clock_ms(void);
void loop_turn(uint64_t started_ms, const char *awaited);

void owner_use(struct owner *owner, const char *endpoint); /* That one alone. */
int owner_try_open(struct owner *owner);
const char *owner_open(struct owner *owner); /* Closes first if need be. Returns the trace. */
void owner_close(struct owner *owner);

void owner_submit(struct owner *owner, const char *words);
const char *owner_commit(struct owner *owner, const char *words); /* Waits. Returns the trace. */
const char *owner_trace(struct owner *owner); /* Empties it. */
void owner_expect(struct owner *owner, const char *trace); /* Waits for that much, and takes it. */

const char *body_of_length(size_t length, unsigned seed);
const char *body_shown(const char *body);

#define assert_contains(text, part)                         \
    do {                                                    \
        const char *text_ = (text);                         \
        if (!strstr(text_, (part)))                         \
            fail_msg("\"%s\" lacks \"%s\"", text_, (part)); \
    } while (0)
