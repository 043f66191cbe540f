#include "sched/backup/image.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "sched/core/apply.h"
#include "sched/core/record.h"

/* Its place in the table is where it first came. */
struct image_entry {
    enum record_kind kind;
    const char *key;
    const char *body; /* NULL once it is deleted. */
    UT_hash_handle hh;
};

static struct image_entry *entry_of(struct image *image, enum record_kind kind, const char *key)
{
    const char *name = arena_printf(&image->arena, "%s/%s", record_kind_name(kind), key);
    struct image_entry *entry = NULL;

    HASH_FIND_STR(image->entries, name, entry);
    if (entry)
        return entry;
    entry = arena_alloc(&image->arena, 1, sizeof *entry);
    *entry = (struct image_entry){.kind = kind, .key = strchr(name, '/') + 1};
    HASH_ADD_KEYPTR(hh, image->entries, name, strlen(name), entry);
    return entry;
}

/* The entry keeps the body as it came, with any fields that only a later release knows. */
static int record_take(struct image *image, struct arena *arena, const struct store_record *record,
                       struct committed_change *committed, struct error *err)
{
    enum record_kind kind = 0;
    void *decoded = NULL;

    if (!record_kind_parse(record->kind, &kind))
        return error_set(err, EINVAL, "there is no such kind");

    struct image_entry *entry = entry_of(image, kind, record->key);
    if (entry->body)
        return error_set(err, EINVAL, "it is there twice");
    entry->body = arena_strdup(&image->arena, record->body);

    int rc =
        record_decode_named(arena, kind, record->body, image->model->translator, &decoded, err);
    *committed = (struct committed_change){{kind, entry->key, decoded}, record->revision};
    return rc;
}

static void entry_move_last(struct image *image, struct image_entry *entry)
{
    const char *name = entry->hh.key;

    HASH_DEL(image->entries, entry);
    HASH_ADD_KEYPTR(hh, image->entries, name, strlen(name), entry);
}

int image_load(struct image *image, const struct store_record *records, size_t n_records,
               struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct committed_change *changes = arena_alloc(&arena, n_records, sizeof *changes);

    image_release(image);
    id_table_init(&image->ids);
    image->model = model_new();
    image->model->translator = &image->ids.translator;
    for (size_t i = 0; i < n_records; i++)
        if (record_take(image, &arena, &records[i], &changes[i], err) < 0)
            return record_blame(records[i].kind, records[i].key, err);
    committed_changes_sort(changes, n_records);
    for (size_t i = 0; i < n_records; i++) {
        const struct change *change = &changes[i].change;

        if (model_apply(image->model, &changes[i], err) < 0)
            return record_blame(record_kind_name(change->kind), change->key, err);
        entry_move_last(image, entry_of(image, change->kind, change->key));
    }
    return 0;
}

/* Changes point into the model, which applying one of them alters, so all are copied first. */
void image_commit(struct image *image, const struct changes *changes)
{
    SCOPED_ARENA arena = {0};
    struct committed_change *copies = arena_alloc(&arena, changes->n_items, sizeof *copies);
    struct translator *translator = image->model->translator;
    struct error err;
    bool is_sound = true;

    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];
        struct image_entry *entry = entry_of(image, change->kind, change->key);
        void *copy = NULL;

        entry->body = change->record ? record_encode_named(&image->arena, change->kind,
                                                           change->record, translator)
                                     : NULL;
        if (entry->body)
            is_sound &= record_decode_named(&arena, change->kind, entry->body, translator, &copy,
                                            &err) == 0;
        copies[i] =
            (struct committed_change){{change->kind, entry->key, copy}, image->model->revision + 1};
    }
    committed_changes_sort(copies, changes->n_items);
    for (size_t i = 0; i < changes->n_items; i++)
        is_sound &= model_apply(image->model, &copies[i], &err) == 0;
    assert(is_sound);
    (void)is_sound;
}

/* Whether records of the kind go into a backup. The others tell of the store itself, and of the
 * daemons that use it. */
static bool record_kind_travels(enum record_kind kind)
{
    return kind != RECORD_CLUSTER && kind != RECORD_LEADER && kind != RECORD_PRESENCE &&
           kind != RECORD_RESTORE;
}

struct store_record *image_records(const struct image *image, struct arena *arena,
                                   size_t *n_records)
{
    struct store_record *records = arena_alloc(arena, HASH_COUNT(image->entries), sizeof *records);

    *n_records = 0;
    for (enum record_kind kind = 0; kind < N_RECORD_KINDS; kind++)
        for (const struct image_entry *entry = image->entries; entry; entry = entry->hh.next)
            if (entry->kind == kind && entry->body && record_kind_travels(kind))
                records[(*n_records)++] = (struct store_record){
                    .kind = record_kind_name(kind), .key = entry->key, .body = entry->body};
    return records;
}

void image_release(struct image *image)
{
    HASH_CLEAR(hh, image->entries);
    if (image->model)
        model_free(image->model);
    image->model = NULL;
    id_table_release(&image->ids);
    arena_release(&image->arena);
}
