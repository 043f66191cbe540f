#include "sched/node/ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

static void line_take(struct ledger *ledger, char *line, size_t *n_read)
{
    const char *key = strsep(&line, " ");

    if (!line)
        return;
    if (strcmp(key, "fetched") == 0)
        ledger->is_fetched = strcmp(line, "1") == 0;
    else if (strcmp(key, "rendered_at_ms") == 0)
        ledger->rendered_at_ms = strtoll(line, NULL, 10);
    else if (strcmp(key, "told") == 0 && *n_read < ledger->n_told)
        snprintf(ledger->told[(*n_read)++].hex, DIGEST_BYTES, "%s", line);
    else if (strcmp(key, "secret") == 0)
        text_printf(&ledger->secrets, "%s\n", line);
}

struct ledger ledger_load(const char *records, size_t n_told)
{
    SCOPED_ARENA arena = {0};
    struct ledger ledger = {.told = heap_alloc(n_told, sizeof *ledger.told), .n_told = n_told};
    FILE *file = fopen(arena_printf(&arena, "%s/" LAYOUT_SUPPLIED, records), "re");
    char line[256];

    for (size_t n_read = 0; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        line_take(&ledger, line, &n_read);
    }
    if (file)
        (void)fclose(file);
    return ledger;
}

void ledger_release(struct ledger *ledger)
{
    free(ledger->told);
    text_release(&ledger->secrets);
}

int ledger_store(const struct ledger *ledger, const char *records)
{
    SCOPED_ARENA arena = {0};
    const char *path = arena_printf(&arena, "%s/" LAYOUT_SUPPLIED, records);
    const char *temporary = arena_printf(&arena, "%s.new", path);

    if (folder_make_with_parents(records, MODE_PRIVATE, 1) < 0)
        return -errno;

    FILE *file = fopen(temporary, "we");
    if (!file)
        return -errno;
    (void)fprintf(file, "fetched %d\nrendered_at_ms %" PRId64 "\n", ledger->is_fetched,
                  ledger->rendered_at_ms);
    for (size_t i = 0; i < ledger->n_told; i++)
        (void)fprintf(file, "told %s\n", ledger->told[i].hex);
    for (const char *name = text_string(&ledger->secrets); *name; name = strchr(name, '\n') + 1)
        (void)fprintf(file, "secret %.*s\n", (int)strcspn(name, "\n"), name);

    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole && rename(temporary, path) == 0 ? 0 : -errno;
}

bool ledger_has_secret(const struct ledger *ledger, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = text_string(&ledger->secrets); *at; at = strchr(at, '\n') + 1)
        if (strncmp(at, name, length) == 0 && at[length] == '\n')
            return true;
    return false;
}
