#include "sched/backup/backup.h"

#include <errno.h>

#include "sched/backup/file.h"
#include "sched/backup/image.h"
#include "sched/backup/parts.h"
#include "sched/core/record.h"
#include "sched/engine/identity.h"
#include "sched/engine/state_dir.h"

struct reading {
    struct image *image;
    struct error fault; /* Its code is 0 unless a record makes no sense. */
};

const char *backup_store_name(struct arena *arena, const struct engine_config *config)
{
    if (config->etcd.n_endpoints > 0)
        return arena_printf(arena, "the prefix %s of etcd", config->etcd.prefix);
    return arena_printf(arena, "%s/" DATABASE_NAME, config->state_dir);
}

void backup_summarize(const struct model *model, struct backup_summary *summary)
{
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        summary->n_jobs += !job->intent->removed_at_ms;
    summary->n_nodes = HASH_COUNT(model->nodes);
}

static const char *reading_feed(void *context, int64_t revision, const struct store_record *records,
                                size_t n_records)
{
    struct reading *reading = context;

    reading->fault.code = 0;
    image_load(reading->image, records, n_records, &reading->fault);
    reading->image->model->revision = revision;
    return NULL;
}

static int etcd_read(struct etcd_config etcd, struct reading *reading, struct error *err)
{
    const struct store_owner owner = {reading_feed, NULL, reading};
    struct store *store = NULL;
    uv_loop_t *loop = uv_default_loop();

    etcd.only_reads = true;

    int rc = store_open_etcd(loop, &etcd, &owner, &store, err);
    if (rc == 0)
        store_close(store);
    uv_run(loop, UV_RUN_DEFAULT);
    return rc;
}

/* The database stays behind when a host moves, and a backup of it would pass for a current one. */
static int move_check(const char *state_dir, struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct identity identity;
    struct error ignored;

    if (identity_read(&arena, state_dir, &identity, &ignored) < 0 || !identity.cluster)
        return 0;
    return error_set(err, EINVAL,
                     "the state folder %s is that of the node %s in a cluster, whose state is in "
                     "etcd; pass --etcd",
                     state_dir, identity.name);
}

static int store_read(const struct engine_config *config, const char *name, struct image *image,
                      struct error *err)
{
    struct reading reading = {.image = image};
    bool is_shared = config->etcd.n_endpoints > 0;
    int rc = is_shared ? etcd_read(config->etcd, &reading, err)
                       : store_read_sqlite(name, reading_feed, &reading, err);

    if (rc == -ENOENT && !is_shared)
        return error_set(err, ENOENT,
                         "there is no store at %s; give the --state-dir or the --etcd that the "
                         "daemon has",
                         name);
    if (rc < 0)
        return rc;
    if (image->model->restore.is_unfinished)
        return error_set(err, EBUSY, "%s holds a restore that has not finished", name);
    if (reading.fault.code)
        return error_set(err, EBADMSG, "%s is damaged: %s", name, reading.fault.message);
    return 0;
}

/* A uid in SQLite means something only on this host. */
static int records_name(struct arena *arena, struct store_record *records, size_t n_records,
                        struct error *err)
{
    struct id_table ids;
    enum record_kind kind = 0;
    int rc = 0;

    id_table_init(&ids);
    for (size_t i = 0; rc == 0 && i < n_records; i++)
        if (record_kind_parse(records[i].kind, &kind))
            rc = id_table_name_body(&ids, arena, kind, &records[i].body, err);
    id_table_release(&ids);
    return rc;
}

int backup_take(struct arena *arena, const struct engine_config *config, struct text *out,
                struct backup_summary *summary, struct error *err)
{
    SCOPED_IMAGE image = {0};

    *summary = (struct backup_summary){.store = backup_store_name(arena, config),
                                       .taken_at_ms = engine_now_ms()};

    int rc = config->etcd.n_endpoints > 0 ? 0 : move_check(config->state_dir, err);
    rc = rc < 0 ? rc : store_read(config, summary->store, &image, err);
    if (rc < 0)
        return rc;

    struct backup backup = {.taken_at_ms = summary->taken_at_ms, .age = model_age(image.model)};
    struct store_record *records = image_records(&image, arena, &backup.n_records);
    backup.records = records;
    if (backup.n_records == 0)
        return error_set(err, ENOENT, "%s is empty, so there is nothing to back up",
                         summary->store);
    backup_summarize(image.model, summary);
    if (config->etcd.n_endpoints == 0)
        rc = records_name(arena, records, backup.n_records, err);
    return rc < 0 ? rc : backup_file_format(&backup, out, err);
}
