#include "tests/unit/store/etcd/owners.h"

#include <signal.h>
#include <stdlib.h>

#include "tests/unit/store/etcd/relay.h"

#define AWAIT_MS_MAX 40000
#define TICK_MS 20
#define SHOWN_BYTES_MAX 40

struct owner alice, bob;
uv_loop_t loop;
struct arena scratch;

static uv_timer_t tick; /* So that a condition on the time is looked at again. */

uint64_t clock_ms(void)
{
    return uv_hrtime() / 1000000;
}

void loop_turn(uint64_t started_ms, const char *awaited)
{
    if (clock_ms() - started_ms > AWAIT_MS_MAX)
        fail_msg("never: %s\nalice: %s (%s)\nbob: %s (%s)", awaited, text_string(&alice.trace),
                 alice.fault.message, text_string(&bob.trace), bob.fault.message);
    uv_run(&loop, UV_RUN_ONCE);
}

const char *body_of_length(size_t length, unsigned seed)
{
    char *body = arena_alloc(&scratch, length + 1, 1);

    for (size_t i = 0; i < length; i++) {
        seed = seed * 69069 + 1;
        body[i] = (char)('a' + (seed >> 28));
    }
    return body;
}

const char *body_shown(const char *body)
{
    size_t length = strlen(body);
    unsigned sum = 0;

    if (length <= SHOWN_BYTES_MAX)
        return body;
    for (size_t i = 0; i < length; i++)
        sum = sum * 31 + (unsigned char)body[i];
    return arena_printf(&scratch, "%zu#%x", length, sum);
}

static void trace_add(struct owner *owner, const char *entry)
{
    text_printf(&owner->trace, "%s%s", owner->trace.length ? " " : "", entry);
}

static const char *on_feed(void *context, int64_t revision, const struct store_record *records,
                           size_t n_records)
{
    struct owner *owner = context;
    int64_t previous = owner->revision + 1;

    assert_true(revision > owner->revision);
    owner->revision = revision;
    trace_add(owner, "[");
    for (const struct store_record *record = records; record < records + n_records; record++) {
        assert_string_equal(record->kind, "job");
        assert_in_range(record->revision, previous, revision);
        previous = record->revision;
        text_printf(&owner->trace, "%s%s%c%s", record == records ? "" : " ", record->key,
                    record->is_leased ? '~' : '=', record->body ? body_shown(record->body) : "");
    }
    text_puts(&owner->trace, "]");
    return owner->complaint;
}

static void on_touch(void *context, enum store_touch touch, const struct error *fault)
{
    struct owner *owner = context;

    if (!fault || !owner->fault.code)
        trace_add(owner, fault ? "out" : "in");
    if (fault)
        assert_int_equal(fault->code, EROFS);
    assert_int_equal(touch == STORE_IN_TOUCH, fault == NULL);
    owner->touch = touch;
    owner->fault = fault ? *fault : (struct error){0};
    owner->n_faults += fault != NULL;
}

static void on_done(void *context, const struct error *err)
{
    struct owner *owner = context;

    owner->n_outstanding--;
    if (err)
        owner->err = *err;
    trace_add(owner, err ? strerrorname_np(err->code) : "ok");
}

void owner_use(struct owner *owner, const char *endpoint)
{
    owner->endpoints[0] = endpoint;
    owner->config.n_endpoints = 1;
}

int owner_try_open(struct owner *owner)
{
    owner_close(owner);
    owner->revision = 0;
    owner->touch = STORE_IN_TOUCH;
    owner->fault = (struct error){0};
    text_resize(&owner->trace, 0);
    return store_open_etcd(&loop, &owner->config, &(struct store_owner){on_feed, on_touch, owner},
                           &owner->store, &owner->err);
}

const char *owner_open(struct owner *owner)
{
    if (owner_try_open(owner) < 0)
        fail_msg("%s", owner->err.message);
    return owner_trace(owner);
}

void owner_close(struct owner *owner)
{
    AWAIT(owner->n_outstanding == 0);
    if (owner->store)
        store_close(owner->store);
    owner->store = NULL;
}

void owner_submit(struct owner *owner, const char *words)
{
    struct store_guard *guards = NULL;
    struct store_record *records = NULL;
    size_t n_guards = 0;
    size_t n_records = 0;
    bool asks_for_turn = words[0] == '!';

    for (char *rest = arena_strdup(&scratch, words + asks_for_turn); rest && *rest;) {
        char *key = strsep(&rest, " ");
        char *value = key + strcspn(key, "=~@");
        char sign = *value;

        *value++ = '\0';
        if (sign == '@')
            *ARENA_PUSH(&scratch, guards, n_guards) =
                (struct store_guard){"job", key, strtoll(value, NULL, 10)};
        else
            *ARENA_PUSH(&scratch, records, n_records) = (struct store_record){
                .kind = "job", .key = key, .body = *value ? value : NULL, .is_leased = sign == '~'};
    }
    owner->n_outstanding++;
    store_commit(owner->store,
                 (struct store_transaction){guards, n_guards, records, n_records, asks_for_turn},
                 on_done, owner);
}

const char *owner_trace(struct owner *owner)
{
    const char *trace = arena_strdup(&scratch, text_string(&owner->trace));

    text_resize(&owner->trace, 0);
    return trace;
}

const char *owner_commit(struct owner *owner, const char *words)
{
    owner_submit(owner, words);
    AWAIT(owner->n_outstanding == 0);
    return owner_trace(owner);
}

void owner_expect(struct owner *owner, const char *trace)
{
    AWAIT(owner->trace.length >= strlen(trace));
    assert_string_equal(owner_trace(owner), trace);
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
}

static void owner_prepare(struct owner *owner, const char *prefix)
{
    *owner = (struct owner){
        .config = {.endpoints = owner->endpoints, .n_endpoints = members.count, .prefix = prefix}};
    for (size_t i = 0; i < members.count; i++)
        owner->endpoints[i] = members.each[i].url;
}

int owners_setup(void **state)
{
    static unsigned n_tests;
    const char *prefix = arena_printf(&scratch, "/test%u/", ++n_tests);

    (void)state;
    signal(SIGPIPE, SIG_IGN);
    members_start();
    owner_prepare(&alice, prefix);
    owner_prepare(&bob, prefix);
    uv_loop_init(&loop);
    uv_timer_init(&loop, &tick);
    return uv_timer_start(&tick, on_tick, TICK_MS, TICK_MS);
}

int owners_teardown(void **state)
{
    (void)state;
    owner_close(&alice);
    owner_close(&bob);
    relay_stop();
    uv_close((uv_handle_t *)&tick, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    text_release(&alice.trace);
    text_release(&bob.trace);
    arena_release(&scratch);
    return uv_loop_close(&loop);
}
