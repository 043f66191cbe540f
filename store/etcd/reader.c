/* store/etcd/reader.c: the load and the watch, which are all that the feed comes from. */
#include <errno.h>
#include <string.h>

#include "store/etcd/etcd.h"

#define PAGE_TIMEOUT_MS 5000 /* Times the patience in seconds. */

static void kvs_drop(struct reader *reader)
{
    arena_release(&reader->arena);
    reader->kvs = NULL;
    reader->n_kvs = 0;
}

void reader_stop(struct etcd *etcd)
{
    call_cancel(&etcd->reader.call);
    reader_expect_nothing(etcd);
    kvs_drop(&etcd->reader);
    etcd->reader.load_revision = 0;
}

static void on_overdue(uv_timer_t *timer)
{
    struct etcd *etcd = timer->data;

    if (uv_now(etcd->loop) - gateway_heard_ms(etcd->gateway) < etcd->link.patience_ms)
        reader_expect(etcd);
    else
        link_fail(etcd, FAILURE_SILENCE, "its watch has fallen silent");
}

void reader_expect(struct etcd *etcd)
{
    if (etcd->reader.needs_load)
        return;
    uv_update_time(etcd->loop);
    uv_timer_start(&etcd->reader.overdue, on_overdue, etcd->link.patience_ms, 0);
}

void reader_expect_nothing(struct etcd *etcd)
{
    uv_timer_stop(&etcd->reader.overdue);
}

static const char *feed(struct etcd *etcd, struct delta delta)
{
    struct replica_origin origin = {etcd->config->prefix, etcd->link.cluster, etcd->mirror.identity,
                                    etcd->mirror.revision};

    replica_write(&etcd->replica, origin, delta);
    return etcd->owner.feed(etcd->owner.context, etcd->mirror.revision, delta.records,
                            delta.n_records);
}

/* etcd has no event for deleting what is absent, but an owner gets back all that it committed. */
static void delta_complete(struct delta *delta, struct arena *arena, int64_t revision,
                           const struct store_transaction *own)
{
    struct delta seen = *delta;
    size_t next = 0;

    *delta = (struct delta){0};
    for (size_t i = 0; i < own->n_records; i++) {
        struct store_record record = own->records[i];

        record.revision = revision;
        if (next < seen.n_records && strcmp(seen.records[next].kind, record.kind) == 0 &&
            strcmp(seen.records[next].key, record.key) == 0)
            record = seen.records[next++];
        *ARENA_PUSH(arena, delta->records, delta->n_records) = record;
    }
}

/* Returns whether the watch goes on. */
static bool revision_feed(struct etcd *etcd)
{
    struct reader *reader = &etcd->reader;
    SCOPED_ARENA arena = reader->arena;
    struct delta delta;
    struct error err;
    int rc = mirror_apply(&etcd->mirror, &arena, reader->kvs, reader->n_kvs, &delta, &err);

    reader->arena = (struct arena){0};
    kvs_drop(reader);
    if (rc < 0) {
        link_break(etcd, &err);
        return false;
    }

    const struct store_transaction *own = commits_applied(etcd);
    if (own)
        delta_complete(&delta, &arena, etcd->mirror.revision, own);
    if (own || delta.n_records > 0)
        feed(etcd, delta);
    turn_note_feed(etcd);
    session_note_feed(etcd);
    commits_advance(etcd);
    return reader->call != NULL;
}

static bool kv_add(struct etcd *etcd, const json_t *json, bool is_deleted)
{
    struct reader *reader = &etcd->reader;
    struct kv kv;

    if (!wire_kv_read(&reader->arena, etcd->config->prefix, json, &kv)) {
        link_fail(etcd, FAILURE_OTHER, "its answer is not etcd's");
        return false;
    }
    if (is_deleted)
        kv.value = NULL;
    *ARENA_PUSH(&reader->arena, reader->kvs, reader->n_kvs) = kv;
    return true;
}

/* A message may hold many revisions; only a fragment may end within one. */
static void events_take(struct etcd *etcd, const json_t *message)
{
    struct reader *reader = &etcd->reader;
    const json_t *events = json_object_get(message, "events");

    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const json_t *kv = json_object_get(event, "kv");
        const char *type = json_string_value(json_object_get(event, "type"));
        int64_t revision = wire_number(kv, "mod_revision");

        if (reader->n_kvs > 0 && revision != reader->kvs[0].revision && !revision_feed(etcd))
            return;
        if (revision > etcd->mirror.revision && !kv_add(etcd, kv, string_equal(type, "DELETE")))
            return;
    }
    if (reader->n_kvs > 0 && !json_is_true(json_object_get(message, "fragment")))
        revision_feed(etcd);
}

static void on_watch(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;

    if (answer->failure) {
        link_fail(etcd, answer->failure, answer->cause);
    } else if (wire_number(answer->json, "compact_revision") > 0) {
        reader_reload(etcd);
    } else if (json_is_true(json_object_get(answer->json, "canceled"))) {
        link_fail(etcd, FAILURE_OTHER, "it cancelled the watch"); /* Yet it leaves it open. */
    } else {
        events_take(etcd, answer->json);
    }
}

/* From the revision that is already applied: a watch that starts just where etcd has compacted
 * misses a delete there, without a word. */
static void watch_start(struct etcd *etcd)
{
    SCOPED_TEXT body = {0};

    wire_watch(&body, etcd->config->prefix, etcd->mirror.revision);
    call_start(etcd->gateway, &etcd->reader.call,
               (struct call_request){etcd->link.current->url, "watch", &body, 0, on_watch, etcd});
    session_join(etcd);
}

static int load_feed(struct etcd *etcd, struct error *err)
{
    struct reader *reader = &etcd->reader;
    SCOPED_ARENA arena = reader->arena;
    struct delta delta;
    int rc = mirror_replace(&etcd->mirror, &arena, reader->load_revision, reader->kvs,
                            reader->n_kvs, &delta, err);

    reader->arena = (struct arena){0};
    reader_stop(etcd);
    reader->needs_load = false;
    reader->n_loads++;
    if (rc < 0 || (etcd->has_fed && delta.n_records == 0))
        return rc;
    if (!etcd->has_fed && !etcd->config->only_reads)
        etcd->replica = replica_create(etcd->config->replica_path);

    const char *complaint = feed(etcd, delta);
    if (complaint && !etcd->has_fed) {
        replica_discard(&etcd->replica);
        return error_set(err, EINVAL, "cannot be used: %s", complaint);
    }
    etcd->has_fed = true;
    return 0;
}

static void load_finish(struct etcd *etcd)
{
    struct error err;

    if (load_feed(etcd, &err) < 0) {
        link_break(etcd, &err);
    } else if (etcd->config->only_reads) {
        uv_timer_stop(&etcd->link.grace);
    } else if (!etcd->is_closed) {
        watch_start(etcd);
        session_note_feed(etcd);
        commits_advance(etcd);
    }
}

static void page_ask(struct etcd *etcd);

static void on_page(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;
    const json_t *kvs = json_object_get(answer->json, "kvs");

    if (answer->failure == FAILURE_COMPACTED) {
        reader_start(etcd);
        return;
    }
    if (answer->failure) {
        link_fail(etcd, answer->failure, answer->cause);
        return;
    }
    if (etcd->reader.load_revision == 0)
        etcd->reader.load_revision = wire_revision(answer->json);
    for (size_t i = 0; i < json_array_size(kvs); i++)
        if (!kv_add(etcd, json_array_get(kvs, i), false))
            return;
    if (json_array_size(kvs) > 0 && json_is_true(json_object_get(answer->json, "more")))
        page_ask(etcd);
    else
        load_finish(etcd);
}

static void page_ask(struct etcd *etcd)
{
    struct reader *reader = &etcd->reader;
    uint64_t timeout_ms = PAGE_TIMEOUT_MS * etcd->link.patience_ms / 1000;
    SCOPED_TEXT body = {0};

    wire_page(&body, etcd->config->prefix, reader->n_kvs ? &reader->kvs[reader->n_kvs - 1] : NULL,
              reader->load_revision);
    call_start(etcd->gateway, &reader->call,
               (struct call_request){etcd->link.current->url, "kv/range", &body, timeout_ms,
                                     on_page, etcd});
}

static void on_past(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;
    const struct writer *last = mirror_last_writer(&etcd->mirror);
    SCOPED_ARENA arena = {0};
    struct error err;
    struct kv kv;

    if (answer->failure == FAILURE_COMPACTED) {
        reader_reload(etcd);
    } else if (answer->failure) {
        link_fail(etcd, answer->failure, answer->cause);
    } else if (last && !(wire_get_read(&arena, etcd->config->prefix, answer->json, &kv) &&
                         kv.revision == last->revision)) {
        mirror_refuse_past(&err);
        link_break(etcd, &err);
    } else {
        watch_start(etcd);
    }
}

/* Reads the last write that was seen, as of then. An etcd that was restored lacks it, however far
 * its revision has risen since. And one that has compacted says so here, before the barrier
 * overwrites a verdict that only a load can still find. */
static void past_ask(struct etcd *etcd)
{
    const struct writer *last = mirror_last_writer(&etcd->mirror);
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT body = {0};

    wire_get(&body, etcd->config->prefix, last ? writer_key(&arena, last->lease) : KEY_FORMAT,
             etcd->mirror.revision);
    link_call(etcd, &etcd->reader.call, "kv/range", &body, on_past);
}

void reader_reload(struct etcd *etcd)
{
    etcd->reader.needs_load = true;
    reader_start(etcd);
}

void reader_start(struct etcd *etcd)
{
    reader_stop(etcd);
    if (etcd->reader.needs_load)
        page_ask(etcd);
    else
        past_ask(etcd);
}
