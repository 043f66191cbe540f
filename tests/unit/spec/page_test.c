/* The table of fields in docs/spec.md is made from the schema. `spec_page_test write` renews it. */
#include <stdio.h>
#include <string.h>

#include "sched/spec/schema_rows.h"
#include "tests/unit/unit.h"

#define PAGE SOURCE_DIR "/docs/spec.md"
#define HEADING "| Block | In | Honoured | Warning | Refused |\n|---|---|---|---|---|\n"
#define ALL_JOBS (JOBS_SERVICE | JOBS_BATCH | JOBS_SYSTEM)

struct entry {
    const struct block *block;
    const char *title;
    const char *homes;
};

static struct arena arena;
static struct entry *entries;
static size_t n_entries;

static void entry_add(const struct block *block, const char *title, const char *home);

static void children_add(const struct block *block, const char *title)
{
    for (size_t i = 0; i < block->n_fields; i++) {
        const struct field *field = &block->fields[i];

        if (field->flags & BY_DRIVER) {
            entry_add(&raw_exec_config_block, "config (raw_exec)", title);
            entry_add(&exec_config_block, "config (exec)", title);
            entry_add(&docker_config_block, "config (docker)", title);
        } else if (field->block && field->name && !(field->flags & MOVED) &&
                   (field->fate == FATE_HONOURED || field->fate_in)) {
            entry_add(field->block, field->name, title);
        }
    }
}

/* Blocks with the same rows share an entry. */
static void entry_add(const struct block *block, const char *title, const char *home)
{
    for (struct entry *entry = entries; entry != entries + n_entries; entry++) {
        if (entry->block->fields != block->fields)
            continue;
        if (!strstr(entry->title, title))
            entry->title = arena_printf(&arena, "%s, %s", entry->title, title);
        if (!strstr(entry->homes, home))
            entry->homes = arena_printf(&arena, "%s, %s", entry->homes, home);
        return;
    }
    *ARENA_PUSH(&arena, entries, n_entries) = (struct entry){block, title, home};
    children_add(block, title);
}

static void note_begin(struct text *notes)
{
    text_puts(notes, notes->length ? "; " : "");
}

static void values_note(struct text *notes, const struct field *field)
{
    for (const char *const *choice = field->choices; choice && *choice; choice++) {
        const char *mark = string_equal(*choice, field->fallback) ? "**" : "";

        text_printf(notes, "%s%s%s%s", notes->length ? ", " : "", mark, *choice, mark);
    }
    if (!field->choices && field->fallback && *field->fallback)
        text_printf(notes, "**%s**", string_equal(field->fallback, "*") ? "\\*" : field->fallback);
    if (field->batch_fallback) {
        note_begin(notes);
        text_printf(notes, "batch **%s**", field->batch_fallback);
    }
    if (field->flags & REQUIRED) {
        note_begin(notes);
        text_puts(notes, "required");
    }
    if (field->min || field->max)
        note_begin(notes);
    if (field->max)
        text_printf(notes, "%d to %d", field->min, field->max);
    else if (field->min)
        text_printf(notes, "from %d", field->min);
}

static void types_note(struct text *notes, unsigned types)
{
    for (enum job_type type = JOB_SERVICE; types != ALL_JOBS && type <= JOB_SYSBATCH; type++)
        if (types & 1U << type)
            text_printf(notes, "%s%s", notes->length ? ", " : "", job_type_name(type));
}

/* A block that is honoured has a line of its own instead. */
static void cell_print(struct text *out, const struct block *block, enum fate fate)
{
    const char *joint = " ";

    for (size_t i = 0; i < block->n_fields; i++) {
        const struct field *field = &block->fields[i];
        unsigned types = 0;
        SCOPED_TEXT notes = {0};

        for (enum job_type type = JOB_SERVICE; type <= JOB_SYSBATCH; type++)
            types |= field_fate(field, type) == fate ? 1U << type : 0;
        if (!field->name || !types || (fate == FATE_HONOURED && field->block))
            continue;
        if (fate == FATE_HONOURED)
            values_note(&notes, field);
        else if (field->fate_in)
            types_note(&notes, types);
        else if (field->fallback && *field->fallback && !string_equal(field->fallback, "false"))
            text_printf(&notes, "unless %s", field->fallback);
        text_printf(out, "%s`%s`", joint, field->name);
        if (notes.length > 0)
            text_printf(out, " (%s)", notes.data);
        joint = ", ";
    }
    text_puts(out, " |");
}

static void table_print(struct text *out)
{
    entry_add(&job_block, "job", "the file");
    text_puts(out, HEADING);
    for (size_t i = 0; i < n_entries; i++) {
        text_printf(out, "| %s | %s |", entries[i].title, entries[i].homes);
        for (enum fate fate = FATE_HONOURED; fate <= FATE_REFUSED; fate++)
            cell_print(out, entries[i].block, fate);
        text_puts(out, "\n");
    }
}

static const char *page_read(void)
{
    FILE *file = fopen(PAGE, "re");
    SCOPED_TEXT page = {0};

    assert_non_null(file);
    for (int byte = getc(file); byte != EOF; byte = getc(file))
        text_printf(&page, "%c", byte);
    fclose(file);
    return arena_strdup(&arena, text_string(&page));
}

static const char *page_renew(const char *page)
{
    const char *table = strstr(page, HEADING);
    const char *rest = table ? strstr(table, "\n\n") : NULL;
    SCOPED_TEXT out = {0};

    if (!rest)
        return "";
    text_append(&out, page, (size_t)(table - page));
    table_print(&out);
    text_puts(&out, rest + 1);
    return arena_strdup(&arena, text_string(&out));
}

static void the_page_has_every_field_and_fate(void **state)
{
    const char *page = page_read();

    (void)state;
    if (strcmp(page, page_renew(page)) != 0)
        fail_msg("docs/spec.md differs from the schema; run `spec_page_test write`");
}

static int page_write(void)
{
    const char *page = page_renew(page_read());
    FILE *file = *page ? fopen(PAGE, "we") : NULL;

    if (!file)
        return 1;
    fputs(page, file);
    return fclose(file) != 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_has_every_field_and_fate)};

    if (argc > 1 && strcmp(argv[1], "write") == 0)
        return page_write();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
