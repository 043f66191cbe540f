#include "fs/watch/round.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "fs/watch/marks.h"
#include "sched/base/times.h"
#include "sched/spec/spec.h"

#define RETRY_MS SECOND_MS
#define FOLDER_NAME "" /* In reports. */

/* What a step works with. */
struct turn {
    struct round *round;
    const struct model *model;
    struct arena *arena;
    int64_t now_ms;
    struct command *command;
};

/* ---- Beginning and end ---- */

struct round *round_new(const char *folder, bool prunes, bool is_shared, int64_t listed_at_ms)
{
    struct round *round = heap_alloc(1, sizeof *round);

    round->folder = printable(&round->arena, bytes_of(folder), PATH_MAX);
    round->prunes = prunes;
    round->is_shared = is_shared;
    round->listed_at_ms = listed_at_ms;
    round->again_at_ms = TIME_NEVER;
    return round;
}

static int entry_compare(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->file->name,
                  ((const struct entry *)right)->file->name);
}

/* The file that the note names, if it is there. */
static struct entry *noted_entry(const struct round *round, const struct watch_note *note)
{
    struct entry wanted = {.file = &(struct listed_file){.name = note->file}};

    if (strcmp(note->folder, round->folder) != 0)
        return NULL;
    return bsearch(&wanted, round->entries, round->n_entries, sizeof wanted, entry_compare);
}

static bool note_has_bytes(const struct watch_note *note, const struct listed_file *file)
{
    return note->uid == file->facts.uid && strcmp(note->digest, file->digest) == 0;
}

static void entries_make(struct round *round)
{
    const struct listing *listing = &round->listing;
    struct arena *arena = &round->arena;

    round->entries = arena_alloc(arena, listing->n_files + 1, sizeof *round->entries);
    for (size_t i = 0; i < listing->n_files; i++) {
        const struct listed_file *file = &listing->files[i];
        struct entry *entry = &round->entries[round->n_entries++];

        entry->file = file;
        entry->path = arena_printf(arena, "%s/%s", round->folder, file->name);
        if (*file->fault)
            entry_refuse(arena, entry, file->facts.code, file->fault);
    }
    if (*listing->fault || *listing->warning) {
        static const struct listed_file folder = {FOLDER_NAME, .owner = "jobfs"};
        struct entry *entry = &round->entries[round->n_entries++];

        *entry = (struct entry){&folder, .path = round->folder};
        entry_refuse(arena, entry, EIO,
                     *listing->fault
                         ? arena_printf(arena, "cannot watch it: %s", listing->fault)
                         : arena_printf(arena, "changes are seen late: %s", listing->warning));
    }
    qsort(round->entries, round->n_entries, sizeof *round->entries, entry_compare);
}

static bool folder_has_notes(const struct round *round, const struct model *model)
{
    for (const struct watched *watched = model->watched; watched; watched = watched->hh.next)
        if (!key_is_mark(watched->job) && strcmp(watched->note->folder, round->folder) == 0)
            return true;
    return false;
}

void round_begin(struct round *round, const struct model *model, const struct round_memory *before)
{
    static const struct round_memory nothing;

    round->before = before ? before : &nothing;
    if (!*round->listing.fault && folder_is_stand_in(model, round->folder, &round->listing) &&
        folder_has_notes(round, model))
        round->listing.fault = "an empty folder has taken its place; mount the right one, or put a "
                               "job file into this one";
    entries_make(round);
    if (*round->listing.fault)
        return;
    for (const struct watched *watched = model->watched; watched; watched = watched->hh.next) {
        bool is_mark = key_is_mark(watched->job);
        struct entry *entry = is_mark ? NULL : noted_entry(round, watched->note);
        const char *job = arena_strdup(&round->arena, watched->job);

        if (is_mark || strcmp(watched->note->folder, round->folder) == 0)
            *ARENA_PUSH(&round->arena, round->note_keys, round->n_note_keys) = job;
        if (entry && entry->code == 0 && note_has_bytes(watched->note, entry->file)) {
            entry->is_unchanged = true;
            entry->label = job;
        } else if (entry && !entry->label) {
            entry->label = job;
        }
    }
}

size_t round_evaluate(struct round *round)
{
    size_t n_evaluated = 0;

    for (size_t i = 0; i < round->n_entries && !round->is_abandoned; i++) {
        struct entry *entry = &round->entries[i];

        if (entry->code == 0 && !entry->is_unchanged) {
            entry_evaluate(&round->arena, entry);
            n_evaluated++;
        }
    }
    return n_evaluated;
}

void round_shed(struct round *round)
{
    arena_release(&round->arena);
    arena_release(&round->command_arena);
}

void round_free(struct round *round)
{
    if (!round)
        return;
    round_shed(round);
    arena_release(&round->memory.arena);
    free(round);
}

/* ---- Files that have gone ---- */

static int64_t absence_since_ms(const struct round *round, const char *job)
{
    for (size_t i = 0; i < round->before->n_absences; i++)
        if (strcmp(round->before->absences[i].job, job) == 0)
            return round->before->absences[i].since_ms;
    return round->listed_at_ms;
}

static bool absence_is_final(const struct round *round, const char *job)
{
    return round->listed_at_ms - absence_since_ms(round, job) >= ABSENCE_MS;
}

/* Whether some file is the job's, or may be once it is whole or mended, under whatever name. */
static bool note_has_file(const struct round *round, const char *job, const struct watch_note *note)
{
    const struct entry *named = noted_entry(round, note);

    if (named && (!entry_is_usable(named) || strcmp(named->label, job) == 0))
        return true;
    for (const struct entry *entry = round->entries; entry < round->entries + round->n_entries;
         entry++)
        if (!entry_is_usable(entry) && !entry->is_heir && entry->file->facts.uid == note->uid &&
            (string_equal(entry->label, job) || entry->file->facts.identity == note->identity))
            return true;
    return false;
}

static bool note_settle(const struct turn *turn, const char *name)
{
    struct round *round = turn->round;
    struct round_memory *memory = &round->memory;
    const struct watch_note *note = model_watch_note(turn->model, name);
    const struct job *job = model_job(turn->model, name);

    if (!note || note_has_file(round, name, note))
        return false;

    int64_t since_ms = absence_since_ms(round, name);

    *ARENA_PUSH(&memory->arena, memory->absences, memory->n_absences) =
        (struct absence){arena_strdup(&memory->arena, name), since_ms};
    if (!absence_is_final(round, name)) {
        round->again_at_ms = MIN(round->again_at_ms, since_ms + ABSENCE_MS);
        return false;
    }

    bool is_fed = job && strcmp(job->id, note->job_id) == 0;
    bool removes =
        is_fed && round->prunes && (note->uid == 0 || note->uid == job->intent->directory.uid);

    *turn->command = (struct command){
        .kind = removes ? COMMAND_REMOVE : COMMAND_NOTE,
        .caller = {note->uid, 0, arena_strdup(turn->arena, note->owner)},
        .job = name,
        .job_id = removes ? arena_strdup(turn->arena, job->id) : NULL,
        .watched.drops_note = true,
        .watched.event = is_fed ? arena_printf(turn->arena, "no longer has it in the watched %s/%s",
                                               note->folder, note->file)
                                : NULL,
    };
    return true;
}

/* ---- Files that are there ---- */

static struct command entry_command(const struct entry *entry, enum command_kind kind)
{
    const struct listed_file *file = entry->file;

    return (struct command){.kind = kind,
                            .caller = {file->facts.uid, file->facts.primary_gid, file->owner},
                            .job = entry->label};
}

static struct watch_note *entry_note(const struct turn *turn, const struct entry *entry)
{
    const struct listed_file *file = entry->file;
    struct watch_note note = {turn->round->folder, file->name,  file->facts.identity, file->digest,
                              file->facts.uid,     file->owner, .job_id = ""};

    return arena_copy(turn->arena, &note, 1, sizeof note);
}

/* Refuses it if another file feeds its job. One that was refused for that before does not step in
 * while an editor is replacing the other. */
static bool entry_gives_way(const struct turn *turn, struct entry *entry,
                            const struct watch_note *note)
{
    struct round *round = turn->round;
    const struct entry *holder = noted_entry(round, note);

    if (strcmp(note->folder, round->folder) != 0 || holder == entry)
        return false;
    if (holder && (holder->json || holder->is_unchanged) &&
        strcmp(holder->label, entry->label) != 0)
        return false;
    if (!holder) {
        const struct fault_report *report =
            reports_find(&round->before->reports, entry->file->name);

        entry->is_heir = report && report->code == EEXIST && !absence_is_final(round, entry->label);
        if (!entry->is_heir)
            return false;
    }
    entry_refuse(&round->arena, entry, EEXIST,
                 arena_printf(turn->arena,
                              "the job %s comes from %s; remove one file, or change its label",
                              entry->label, note->file));
    return true;
}

/* The same bytes under another name, or in a new file, are no write. */
static bool note_follow(const struct turn *turn, const struct entry *entry,
                        const struct watch_note *note)
{
    struct watch_note *moved = entry_note(turn, entry);

    if (noted_entry(turn->round, note) == entry && note->identity == moved->identity)
        return false;
    moved->job_id = arena_strdup(turn->arena, note->job_id);
    *turn->command = entry_command(entry, COMMAND_NOTE);
    turn->command->watched.note = moved;
    return true;
}

static int register_command_make(const struct turn *turn, const struct entry *entry,
                                 const struct job *job, struct error *err)
{
    struct command *command = turn->command;

    *command = entry_command(entry, COMMAND_REGISTER);
    command->job_id = arena_strdup(turn->arena, job->id);
    command->text = entry->file->text;
    command->watched.note = entry_note(turn, entry);
    command->watched.event = arena_printf(turn->arena, "wrote the watched %s", entry->path);
    /* `spec` is to show the text to nobody who could not read it where it was. */
    if (!entry->file->facts.is_public) {
        command->attrs_mask = ATTRS_MODE;
        command->attrs.mode =
            job->intent->text_key ? job->intent->spec_attrs.mode & S_IRWXU : S_IRUSR | S_IWUSR;
    }
    return spec_load(turn->arena, entry->json, &command->spec, err);
}

/* True if there is a command. */
static bool entry_register(const struct turn *turn, struct entry *entry)
{
    struct round *round = turn->round;
    const struct watch_note *note = model_watch_note(turn->model, entry->label);
    const struct job *job = model_job(turn->model, entry->label);
    struct error err;
    int rc = 0;

    if (note && entry_gives_way(turn, entry, note))
        return false;
    if (note && note_has_bytes(note, entry->file))
        return note_follow(turn, entry, note);
    if (!entry->json)
        return false;
    if (job) {
        rc = register_command_make(turn, entry, job, &err);
    } else if (note && noted_entry(round, note) == entry &&
               string_equal(note->made_for, entry->file->digest)) {
        return false; /* Its spec was refused, and someone has removed the empty job since. */
    } else {
        struct watch_note *fresh = entry_note(turn, entry);

        fresh->made_for = fresh->digest;
        fresh->digest = "";
        *turn->command = entry_command(entry, COMMAND_CREATE);
        turn->command->watched.note = fresh;
    }
    /* A refusal by the engine would stay in `error` after the file was mended, and would let any
     * user write into any job's. */
    if (rc < 0 || command_try(turn->model, turn->command, turn->now_ms, &err) < 0) {
        entry_refuse(&round->arena, entry, err.code, err.message);
        return false;
    }
    if (entry_is_overtaken(turn->model, entry)) {
        entry_refuse(&round->arena, entry, ESTALE,
                     "it was refused at first, and a later change of its job stands; to register "
                     "it now, change the file");
        return false;
    }
    return true;
}

static struct fault_report entry_report(const struct turn *turn, const struct entry *entry)
{
    const struct file_facts *facts = &entry->file->facts;
    const struct job *job = entry->label ? model_job(turn->model, entry->label) : NULL;
    bool is_open = facts->is_public || !turn->round->is_shared;
    struct fault_report report = {entry->file->name, entry->code,
                                  .summary = is_open ? entry->summary : entry->discreet};
    const char *line = arena_printf(turn->arena, "%s\n", report.summary);

    report.top_lines = turn->round->is_shared ? line : entry->details;
    if (!job || (facts->uid != 0 && facts->uid != job->intent->directory.uid))
        return report;

    const struct file_attrs *spec = &job->intent->spec_attrs;
    bool is_owners_alone = facts->uid == spec->uid && !(spec->mode & (S_IRGRP | S_IROTH));

    report.job_id = job->id;
    report.job_lines =
        is_open || (job->intent->text_key && is_owners_alone) ? entry->details : line;
    return report;
}

/* True if there is a command: a fault is an event when it is new. */
static bool entry_tell(const struct turn *turn, const struct entry *entry)
{
    struct round_memory *memory = &turn->round->memory;
    const struct fault_report *old = reports_find(&turn->round->before->reports, entry->file->name);

    if (entry->code == 0) {
        if (old && entry->file->facts.is_busy)
            reports_add(&memory->arena, &memory->reports, old);
        return false;
    }

    struct fault_report report = entry_report(turn, entry);

    reports_add(&memory->arena, &memory->reports, &report);
    if (old && strcmp(old->summary, report.summary) == 0)
        return false;
    *turn->command = entry_command(entry, COMMAND_NOTE);
    turn->command->job = report.job_id ? entry->label : NULL;
    turn->command->watched.event = arena_printf(turn->arena, "was refused (%s): %s",
                                                strerrorname_np(entry->code), report.summary);
    return true;
}

bool round_next(struct round *round, const struct model *model, int64_t now_ms,
                struct command *command)
{
    struct turn turn = {round, model, &round->command_arena, now_ms, command};

    round->submitted = NULL;
    if (!round->is_folder_marked) {
        round->is_folder_marked = true;
        if (mark_folder(turn.arena, model, round->folder, &round->listing, command))
            return true;
    }
    /* An entry comes up again after each command, until its note fits or it has a fault. */
    while (round->n_entries_done < round->n_entries) {
        struct entry *entry = &round->entries[round->n_entries_done];

        arena_release(turn.arena);
        if (entry_is_usable(entry) && entry_register(&turn, entry)) {
            round->submitted = entry;
            return true;
        }
        if (entry->code != 0 && !entry->is_marked) {
            entry->is_marked = true;
            if (mark_refusal(turn.arena, model, entry, command))
                return true;
        }
        round->n_entries_done++;
        if (entry_tell(&turn, entry))
            return true;
    }
    while (round->n_notes_done < round->n_note_keys) {
        const char *key = round->note_keys[round->n_notes_done++];

        if (key_is_mark(key) ? mark_expire(model, key, round->entries, round->n_entries, command)
                             : note_settle(&turn, key))
            return true;
    }
    return false;
}

/* The store has failed, or a write through the mount came between the trial and the command. */
void round_note_failure(struct round *round, const struct error *err)
{
    if (round->submitted)
        entry_refuse(&round->arena, round->submitted, err->code, err->message);
    round->again_at_ms = MIN(round->again_at_ms, round->listed_at_ms + RETRY_MS);
}
