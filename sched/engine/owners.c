#include "sched/engine/owners.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/core/record.h"
#include "sched/engine/id_table.h"
#include "sched/engine/internal.h"
#include "sched/engine/user_answers.h"

#define WAITED_FOR_LIFETIME_MS (2 * SECOND_MS)
#define ABSENT_LIFETIME_MS (5 * SECOND_MS)
#define PRESENT_LIFETIME_MS MINUTE_MS

#define DATABASE_FOLDER "/etc"

/* useradd replaces a file, which only its folder hears of; one that is mounted there is rewritten,
 * which only the file does. */
static const char *const lookout_paths[] = {DATABASE_FOLDER, DATABASE_FOLDER "/passwd",
                                            DATABASE_FOLDER "/group"};

struct owners {
    struct engine *engine; /* NULL once it is closed. */
    struct id_table table;
    struct id_patience patience;
    struct arena facts_arena; /* Holds engine->node.users. */
    bool is_started;

    uv_timer_t soon; /* Leaves the feed, and whoever holds pointers into the model, alone. */
    uv_timer_t poll;
    uv_fs_event_t lookouts[COUNT_OF(lookout_paths)];
    int n_holds; /* Open handles, and the review. */

    enum want { WANT_NOTHING, WANT_ABSENT, WANT_ALL } want;
    int64_t reviewed_absent_at_ms;
    int64_t reviewed_all_at_ms;
    bool is_reviewing;
    uv_work_t work;
    struct arena review_arena;
    struct id_review review;
};

static void owners_let_go(struct owners *owners)
{
    if (--owners->n_holds > 0)
        return;
    id_table_release(&owners->table);
    arena_release(&owners->facts_arena);
    free(owners);
}

static void on_soon(uv_timer_t *timer);

static void owners_wake(struct owners *owners, enum want want)
{
    if (want > owners->want)
        owners->want = want;
    if (owners->engine && owners->is_started && !uv_is_active((uv_handle_t *)&owners->soon))
        uv_timer_start(&owners->soon, on_soon, 0, 0);
}

/* ---- The node's answers ---- */

static bool node_answers(const struct engine *engine)
{
    return engine->node.users.is_told && engine->node.users.sole_uid == 0;
}

static void on_poll(uv_timer_t *timer)
{
    owners_wake(timer->data, WANT_ABSENT);
}

static void answers_renew(struct owners *owners)
{
    struct engine *engine = owners->engine;
    struct node_facts before = engine->node;
    struct arena arena = {0};
    struct user_answers answers = user_answers_make(&arena, &owners->table, engine->model);

    engine->node.users = answers.users;
    if (!record_equal(RECORD_NODE_FACTS, &before, &engine->node)) {
        engine->has_node_news = true;
        engine_wake(engine);
    }
    arena_release(&owners->facts_arena);
    owners->facts_arena = arena;

    if (!answers.is_waited_for)
        uv_timer_stop(&owners->poll);
    else if (!uv_is_active((uv_handle_t *)&owners->poll))
        uv_timer_start(&owners->poll, on_poll, WAITED_FOR_LIFETIME_MS, WAITED_FOR_LIFETIME_MS);
}

void owners_notice(struct owners *owners, const struct change *change)
{
    if (!owners || !node_answers(owners->engine))
        return;
    if (change->kind == RECORD_INTENT ||
        (change->kind == RECORD_DEPLOYMENT && user_answers_lack_one(&owners->engine->node.users)))
        owners_wake(owners, WANT_NOTHING);
}

/* ---- New numbers ---- */

struct refeed {
    struct arena *arena;
    struct translator *translator;
    struct store_record *records;
    size_t n_records;
};

static void refeed_add(struct refeed *refeed, enum record_kind kind, const char *key,
                       const void *record, int64_t revision)
{
    *ARENA_PUSH(refeed->arena, refeed->records, refeed->n_records) = (struct store_record){
        .kind = record_kind_name(kind),
        .key = arena_strdup(refeed->arena, key),
        .body = record_encode_named(refeed->arena, kind, record, refeed->translator),
        .revision = revision,
    };
}

/* The records are named by the old numbers and read by the new, all in one step: the core takes an
 * alloc whose uid differs from its job's for that of a former owner. */
static void model_renumber(struct owners *owners)
{
    SCOPED_ARENA arena = {0};
    struct engine *engine = owners->engine;
    const struct model *model = engine->model;
    struct refeed refeed = {&arena, &owners->table.translator, NULL, 0};

    for (const struct node *node = model->nodes; node; node = node->hh.next) {
        refeed_add(&refeed, RECORD_NODE_FACTS, node->name, node->facts, node->facts_revision);
        if (node->intent_revision != 0)
            refeed_add(&refeed, RECORD_NODE_INTENT, node->name, node->intent,
                       node->intent_revision);
    }
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        refeed_add(&refeed, RECORD_INTENT, job->id, job->intent, job->intent_revision);
    for (const struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next)
        refeed_add(&refeed, RECORD_ASSIGNMENT, alloc->want->id, alloc->want, alloc->revision);
    for (const struct watched *watched = model->watched; watched; watched = watched->hh.next)
        refeed_add(&refeed, RECORD_WATCH_NOTE, watched->job, watched->note, 0);

    id_review_apply(&owners->table, &owners->review);
    engine_feed(engine, model->revision, refeed.records, refeed.n_records);
    if (node_answers(engine))
        answers_renew(owners);
}

/* ---- Reviews ---- */

static void review_work(uv_work_t *work)
{
    id_review_run(&((struct owners *)work->data)->review);
}

static void review_finish(uv_work_t *work, int status)
{
    struct owners *owners = work->data;

    if (owners->engine && owners->engine->phase < PHASE_CLOSING && status == 0 &&
        id_review_has_news(&owners->review))
        model_renumber(owners);
    arena_release(&owners->review_arena);
    owners->is_reviewing = false;
    if (owners->want != WANT_NOTHING || owners->table.has_doubts)
        owners_wake(owners, owners->table.has_doubts ? WANT_ALL : WANT_NOTHING);
    owners_let_go(owners);
}

static void review_start(struct owners *owners)
{
    bool is_full = owners->want == WANT_ALL;

    owners->want = WANT_NOTHING;
    owners->reviewed_absent_at_ms = (int64_t)uv_now(owners->engine->loop);
    if (is_full)
        owners->reviewed_all_at_ms = owners->reviewed_absent_at_ms;
    owners->review = id_review_open(&owners->table, &owners->review_arena, is_full);
    if (owners->review.n_questions == 0)
        return;
    owners->is_reviewing = true;
    owners->n_holds++;
    uv_queue_work(owners->engine->loop, &owners->work, review_work, review_finish);
}

static void on_soon(uv_timer_t *timer)
{
    struct owners *owners = timer->data;

    if (node_answers(owners->engine))
        answers_renew(owners);
    if (owners->want != WANT_NOTHING && !owners->is_reviewing)
        review_start(owners);
}

static void on_use(void *context)
{
    struct owners *owners = context;
    int64_t now_ms = (int64_t)uv_now(owners->soon.loop);

    if (owners->table.has_doubts || now_ms - owners->reviewed_all_at_ms >= PRESENT_LIFETIME_MS)
        owners_wake(owners, WANT_ALL);
    else if (now_ms - owners->reviewed_absent_at_ms >= ABSENT_LIFETIME_MS)
        owners_wake(owners, WANT_ABSENT);
}

static void on_database_change(uv_fs_event_t *lookout, const char *name, int events, int status)
{
    (void)events;
    if (status < 0 || !name || strcmp(name, "passwd") == 0 || strcmp(name, "group") == 0)
        owners_wake(lookout->data, WANT_ALL);
}

/* ---- Opening and closing ---- */

struct owners *owners_open(struct engine *engine)
{
    struct owners *owners = heap_alloc(1, sizeof *owners);

    owners->engine = engine;
    id_table_init(&owners->table);
    engine->model->translator = &owners->table.translator;
    owners->table.on_use = on_use;
    owners->table.context = owners->soon.data = owners->poll.data = owners->work.data = owners;
    owners->reviewed_all_at_ms = owners->reviewed_absent_at_ms = (int64_t)uv_now(engine->loop);
    uv_timer_init(engine->loop, &owners->soon);
    uv_timer_init(engine->loop, &owners->poll);
    owners->n_holds = 2 + COUNT_OF(lookout_paths);
    /* Where one cannot be watched, its changes are found like those of a directory service. */
    for (size_t i = 0; i < COUNT_OF(lookout_paths); i++) {
        uv_fs_event_init(engine->loop, &owners->lookouts[i]);
        owners->lookouts[i].data = owners;
        uv_fs_event_start(&owners->lookouts[i], on_database_change, lookout_paths[i], 0);
    }
    return owners;
}

void owners_start(struct owners *owners)
{
    if (!owners)
        return;

    struct engine *engine = owners->engine;
    owners->is_started = true;
    engine->node.users = (struct node_users){!engine->runs_no_tasks, .sole_uid = geteuid()};
    if (node_answers(engine))
        answers_renew(owners);
    /* Only now: a node must not adopt its tasks under stand-ins that it has no need of. */
    owners->table.patience = &owners->patience;
    owners_wake(owners, WANT_NOTHING);
}

static void on_handle_closed(uv_handle_t *handle)
{
    owners_let_go(handle->data);
}

void owners_close(struct owners *owners)
{
    if (!owners)
        return;
    owners->engine = NULL;
    uv_close((uv_handle_t *)&owners->soon, on_handle_closed);
    uv_close((uv_handle_t *)&owners->poll, on_handle_closed);
    for (size_t i = 0; i < COUNT_OF(lookout_paths); i++)
        uv_close((uv_handle_t *)&owners->lookouts[i], on_handle_closed);
}
