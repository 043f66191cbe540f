/* tests/unit/store/etcd/contract_test.c: the contract of every store, on etcd.
 *
 * The contract's tests number their commits from 1, while etcd spends revisions on other things
 * too. A store in between translates. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "store/backend.h"
#include "tests/unit/store/etcd/members.h"
#include "tests/unit/store/fixture.h"
#include "tests/unit/unit.h"

#define COMMITS_MAX 100000
#define GUARDS_MAX 16
#define NO_SUCH_REVISION INT32_MAX

/* Shared with the children that crash. */
static struct ledger {
    char prefix[32];
    bool is_open;
    int64_t n_commits;
    int64_t revisions[COMMITS_MAX]; /* etcd's, by number. */
} * ledger;

static struct etcd_config config;
static struct store *inner;
static store_feed_fn *outer_feed;
static size_t n_outstanding;

/* A guard may name a commit that is still queued, so it is filled in when that is fed. */
static struct translation {
    struct store_guard *guard;
    int64_t number;
} translations[GUARDS_MAX];
static size_t n_translations;

static void guards_translate(void)
{
    for (const struct translation *t = translations; t < translations + n_translations; t++)
        t->guard->revision =
            t->number <= ledger->n_commits ? ledger->revisions[t->number] : NO_SUCH_REVISION;
}

static int64_t number_of(int64_t revision)
{
    int64_t number = ledger->n_commits;

    if (revision > ledger->revisions[number]) {
        assert_true(++ledger->n_commits < COMMITS_MAX);
        ledger->revisions[++number] = revision;
    }
    while (ledger->revisions[number] > revision)
        number--;
    assert_int_equal(ledger->revisions[number], revision);
    return number;
}

static const char *on_feed(void *context, int64_t revision, const struct store_record *records,
                           size_t n_records)
{
    struct store_record *copies = arena_copy(&fixture.arena, records, n_records, sizeof *records);

    for (size_t i = 0; i < n_records; i++)
        copies[i].revision = number_of(records[i].revision);
    if (ledger->is_open)
        number_of(revision);
    guards_translate();
    return outer_feed(context, ledger->n_commits, copies, n_records);
}

static void on_touch(void *context, enum store_touch touch, const struct error *fault)
{
    (void)touch;
    (void)context;
    fail_msg("%s", fault ? fault->message : "in touch, without having been out of it");
}

struct waiter {
    store_done_fn *done;
    void *context;
};

static void on_done(void *context, const struct error *err)
{
    const struct waiter *waiter = context;

    n_outstanding--;
    waiter->done(waiter->context, err);
}

static void outer_commit(struct store *store, struct store_transaction transaction,
                         store_done_fn *done, void *context)
{
    struct store_guard *guards =
        arena_copy(&fixture.arena, transaction.guards, transaction.n_guards, sizeof *guards);
    struct waiter waiter = {done, context};

    (void)store;
    assert_true(n_translations + transaction.n_guards <= GUARDS_MAX);
    for (size_t i = 0; i < transaction.n_guards; i++)
        translations[n_translations++] = (struct translation){&guards[i], guards[i].revision};
    guards_translate();
    transaction.guards = guards;
    n_outstanding++;
    store_commit(inner, transaction, on_done,
                 arena_copy(&fixture.arena, &waiter, 1, sizeof waiter));
}

static void outer_close(struct store *store)
{
    (void)store;
    store_close(inner);
    ledger->is_open = false;
    n_translations = 0;
}

void backend_settle(void)
{
    while (n_outstanding > 0)
        uv_run(&fixture.loop, UV_RUN_ONCE);
}

int backend_open(store_feed_fn *feed)
{
    static const struct store_backend backend = {outer_commit, outer_close};
    static struct store outer = {&backend};
    const char *prefix = arena_printf(&fixture.arena, "%s/", strrchr(fixture.folder, '/'));

    if (strcmp(prefix, ledger->prefix) != 0) {
        snprintf(ledger->prefix, sizeof ledger->prefix, "%s", prefix);
        ledger->n_commits = 0;
    }
    /* The last commit of a child that was killed may still be on its way. */
    if (ledger->is_open)
        etcdctl("del --prefix '%swriters/'", prefix);
    ledger->is_open = false;
    outer_feed = feed;
    config = (struct etcd_config){&members.each[0].url, 1, .prefix = ledger->prefix};

    int rc = store_open_etcd(&fixture.loop, &config, &(struct store_owner){on_feed, on_touch, NULL},
                             &inner, &fixture.err);
    ledger->is_open = rc == 0;
    fixture.store = rc == 0 ? &outer : NULL;
    return rc;
}

int main(void)
{
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(ledger, MAP_FAILED);
    members_prepare(1, "http");
    members_start();
    return contract_run();
}
