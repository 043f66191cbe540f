/* From the text of a backup to the records that a store gets. */
#include "sched/core/restore.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sched/backup/file.h"
#include "sched/backup/image.h"
#include "sched/backup/parts.h"
#include "sched/backup/refill.h"
#include "sched/core/apply.h"
#include "sched/core/record.h"
#include "sched/node/common/layout.h"

static int backup_load(struct arena *arena, const char *name, struct bytes text,
                       struct backup *backup, struct image *image, struct error *err)
{
    struct error fault;
    int rc = backup_file_parse(arena, text, backup, &fault);
    bool is_whole = rc == 0;

    rc = rc < 0 ? rc : image_load(image, backup->records, backup->n_records, &fault);
    if (rc < 0)
        error_set(err, -rc, "%s %s%s", name, is_whole ? "cannot be restored: " : "", fault.message);
    return rc;
}

/* Which of the backup's nodes the host of an SQLite store is; NULL for none. */
static const struct node *node_choose(const struct model *model, const struct engine_config *config)
{
    SCOPED_ARENA arena = {0};
    struct utsname host;

    if (config->node.name)
        return model_node(model, config->node.name);
    for (const struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next)
        if (alloc->node &&
            access(layout_alloc(&arena, config->state_dir, alloc->want->id), F_OK) == 0)
            return alloc->node;
    if (HASH_COUNT(model->nodes) == 1)
        return model->nodes;
    return uname(&host) == 0 ? model_node(model, host.nodename) : NULL;
}

/* Ask before the model is prepared. */
static void summary_foretell(struct arena *arena, const struct restore *restore,
                             struct backup_summary *summary)
{
    const struct model *model = restore->model;

    for (const struct job *job = model->jobs; job; job = job->hh.next)
        if (restore_pauses(job) && !job->intent->paused.exists)
            *ARENA_PUSH(arena, summary->paused, summary->n_paused) =
                arena_strdup(arena, job->intent->name);
    strings_sort(summary->paused, summary->n_paused);
    summary->node = restore->node;
    for (const struct node *node = model->nodes; node; node = node->hh.next)
        if (restore->is_for_one_host && !string_equal(node->name, restore->node))
            *ARENA_PUSH(arena, summary->left_nodes, summary->n_left_nodes) =
                arena_strdup(arena, node->name);
}

static void changes_take(void *image, const struct changes *changes)
{
    image_commit(image, changes);
}

/* Revisions ordered them, and now many share one. What follows the dot in their keys is next. */
static void events_number(struct arena *arena, struct store_record *records, size_t n_records)
{
    for (size_t i = 0; i < n_records; i++)
        if (strcmp(records[i].kind, record_kind_name(RECORD_EVENTS)) == 0)
            records[i].key = arena_printf(arena, "%.*s.%016zx", (int)strcspn(records[i].key, "."),
                                          records[i].key, i);
}

/* SQLite holds this host's uids and gids, and no names. */
static int records_number(struct arena *arena, struct image *image, struct store_record *records,
                          size_t n_records, struct error *err)
{
    for (size_t i = 0; i < n_records; i++) {
        enum record_kind kind = 0;
        struct error fault;

        if (!record_kind_parse(records[i].kind, &kind) ||
            id_table_number_body(&image->ids, arena, kind, &records[i].body, &fault) == 0)
            continue;

        const char *id =
            change_job_id(arena, image->model, &(struct change){kind, records[i].key, NULL});
        const struct job *job = id ? model_job_by_id(image->model, id) : NULL;
        return error_set(err, fault.code, "cannot restore %s: %s; add that user first",
                         job ? job->intent->name : records[i].key, fault.message);
    }
    return 0;
}

int backup_restore(struct arena *arena, const struct engine_config *config, const char *name,
                   struct bytes text, const struct caller *caller, struct backup_summary *summary,
                   struct error *err)
{
    SCOPED_IMAGE image = {0};
    struct backup backup = {0};
    struct random random;
    int rc = backup_load(arena, name, text, &backup, &image, err);

    if (rc < 0)
        return rc;
    if (getrandom(&random, sizeof random, 0) < 0)
        return error_from_errno(err, "cannot get random bytes");

    bool is_for_one_host = config->etcd.n_endpoints == 0;
    const struct node *node = is_for_one_host ? node_choose(image.model, config) : NULL;
    const struct restore restore = {
        .model = image.model,
        .random = &random,
        .caller = *caller,
        .taken_at_ms = backup.taken_at_ms,
        .now_ms = engine_now_ms(),
        .is_for_one_host = is_for_one_host,
        .node = node ? arena_strdup(arena, node->name) : NULL,
        .commit = changes_take,
        .context = &image,
    };
    const struct restore_record origin = {
        .taken_at_ms = backup.taken_at_ms,
        .revision_base = restore_revision_base(backup.age, restore.now_ms),
    };

    *summary = (struct backup_summary){.store = backup_store_name(arena, config),
                                       .taken_at_ms = backup.taken_at_ms};
    summary_foretell(arena, &restore, summary);
    image.model->restore = origin;
    restore_prepare(&restore);
    backup_summarize(image.model, summary);

    size_t n_records = 0;
    struct store_record *records = image_records(&image, arena, &n_records);
    events_number(arena, records, n_records);
    if (is_for_one_host)
        rc = records_number(arena, &image, records, n_records, err);
    return rc < 0 ? rc : store_refill(config, summary->store, origin, records, n_records, err);
}
