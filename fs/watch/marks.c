#include "fs/watch/marks.h"

#include <inttypes.h>
#include <string.h>

#define FOLDER_KEY ":folder"

bool key_is_mark(const char *key)
{
    return strchr(key, ':') != NULL;
}

/* Drops the mark if `note` is NULL. */
static struct command mark_command(const char *key, const struct watch_note *note)
{
    return (struct command){.kind = COMMAND_NOTE,
                            .caller.name = "jobfs",
                            .job = key,
                            .watched = {.note = note, .drops_note = !note}};
}

static struct watch_note *mark_new(struct arena *arena)
{
    struct watch_note note = {.folder = "", .file = "", .digest = "", .owner = "", .job_id = ""};

    return arena_copy(arena, &note, 1, sizeof note);
}

/* ---- Refusals ---- */

static const char *refusal_key(struct arena *arena, const struct entry *entry)
{
    return arena_printf(arena, "%s:%" PRIu32 ":%s", entry->label, entry->file->facts.uid,
                        entry->file->digest);
}

/* "" for no spec. */
static const char *spec_state(struct arena *arena, const struct job *job)
{
    return job && job->intent->text_key
               ? arena_printf(arena, "%s@%" PRId64, job->id, job->intent->spec_revision)
               : "";
}

bool mark_refusal(struct arena *arena, const struct model *model, const struct entry *entry,
                  struct command *command)
{
    if (!entry->json || model_watch_note(model, refusal_key(arena, entry)))
        return false;

    struct watch_note *note = mark_new(arena);

    note->digest = entry->file->digest;
    note->uid = entry->file->facts.uid;
    note->job_id = spec_state(arena, model_job(model, entry->label));
    *command = mark_command(refusal_key(arena, entry), note);
    return true;
}

bool entry_is_overtaken(const struct model *model, const struct entry *entry)
{
    SCOPED_ARENA arena = {0};
    const struct watch_note *note = model_watch_note(model, refusal_key(&arena, entry));

    return note && strcmp(note->job_id, spec_state(&arena, model_job(model, entry->label))) != 0;
}

bool mark_expire(const struct model *model, const char *key, const struct entry *entries,
                 size_t n_entries, struct command *command)
{
    const struct watch_note *note = model_watch_note(model, key);

    if (!note || strcmp(key, FOLDER_KEY) == 0)
        return false;
    for (const struct entry *entry = entries; entry < entries + n_entries; entry++)
        if (!entry_is_usable(entry) && entry->file->facts.uid == note->uid &&
            string_equal(entry->file->digest, note->digest))
            return false;
    *command = mark_command(key, NULL);
    return true;
}

/* ---- The folder ---- */

bool mark_folder(struct arena *arena, const struct model *model, const char *folder,
                 const struct listing *listing, struct command *command)
{
    const struct watch_note *old = model_watch_note(model, FOLDER_KEY);

    if (listing->n_files == 0 ||
        (old && old->identity == listing->identity && strcmp(old->folder, folder) == 0))
        return false;

    struct watch_note *note = mark_new(arena);

    note->folder = folder;
    note->identity = listing->identity;
    *command = mark_command(FOLDER_KEY, note);
    return true;
}

bool folder_is_stand_in(const struct model *model, const char *folder,
                        const struct listing *listing)
{
    const struct watch_note *note = model_watch_note(model, FOLDER_KEY);

    return listing->n_files == 0 && note && strcmp(note->folder, folder) == 0 &&
           note->identity != listing->identity;
}
