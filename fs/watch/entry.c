#include "fs/watch/entry.h"

#include <string.h>

#include "sched/calendar/tzdata.h"
#include "sched/spec/spec.h"

#define BLANKS " \t\r\n"

/* The name in the quotes that `at` begins with, after any of `fillers`; else NULL. */
static const char *quoted_name(struct arena *arena, const char *at, const char *fillers)
{
    at += strspn(at, fillers);
    if (*at != '"')
        return NULL;

    size_t length = strcspn(at + 1, "\"\n");
    const char *name = at[1 + length] == '"' && length <= NAME_MAX_BYTES
                           ? arena_strndup(arena, at + 1, length)
                           : "";

    return job_name_is_valid(name) ? name : NULL;
}

/* Goes by looks, since the text cannot be parsed. */
static const char *label_guess(struct arena *arena, const char *text)
{
    const char *id = strstr(text, "\"ID\"");

    if (text[strspn(text, BLANKS)] == '{')
        return id ? quoted_name(arena, id + strlen("\"ID\""), BLANKS ":") : NULL;
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, BLANKS);
        if (strncmp(line, "job", strlen("job")) == 0 && strchr(" \t\"", line[strlen("job")]))
            return quoted_name(arena, line + strlen("job"), " \t");
    }
    return NULL;
}

static void entry_take_faults(struct arena *arena, struct entry *entry,
                              const struct spec_result *result)
{
    SCOPED_TEXT details = {0};
    const struct spec_fault *first = &result->faults[0];
    const char *place = arena_printf(arena, "%s:%d:%d", entry->path, first->line, first->column);

    spec_faults_print(&details, entry->path, result);
    entry->code = result->code;
    entry->details = arena_strdup(arena, text_string(&details));
    entry->summary = arena_printf(arena, "%s: %s", place, first->message);
    entry->discreet =
        arena_printf(arena, "%s: this private file is not valid; `jobfs validate` says why", place);
}

void entry_evaluate(struct arena *arena, struct entry *entry)
{
    SCOPED_ARENA scratch = {0};
    struct bytes text = entry->file->text;
    const char *guess = label_guess(arena, text.data);

    if (guess)
        entry->label = guess;
    if (entry->file->facts.is_busy)
        return;

    struct spec_result result = spec_parse_zoned(&scratch, text, NULL, &tzdata_finder);

    if (result.verdict != SPEC_VALID) {
        entry_take_faults(arena, entry, &result);
        return;
    }
    entry->label = arena_strdup(arena, result.spec->id);
    entry->json = arena_strdup(arena, result.spec->json);
}

void entry_refuse(struct arena *arena, struct entry *entry, int code, const char *reason)
{
    entry->code = code;
    entry->summary = entry->discreet = arena_printf(arena, "%s: %s", entry->path, reason);
    entry->details = arena_printf(arena, "%s\n", entry->summary);
}

bool entry_is_usable(const struct entry *entry)
{
    return entry->code == 0 && !entry->file->facts.is_busy;
}
