#include "fs/table.h"

#include <string.h>
#include <sys/param.h>

#define COLUMN_GAP 2

void table_add(struct table *table, const char *cell)
{
    *ARENA_PUSH(table->arena, table->cells, table->n_cells) = cell;
}

void table_addf(struct table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    table_add(table, arena_vprintf(table->arena, format, arguments));
    va_end(arguments);
}

struct table table_with_headings(struct arena *arena, const char *headings)
{
    struct table table = {.arena = arena};

    for (char *rest = arena_strdup(arena, headings); rest; table.n_columns++)
        table_add(&table, strsep(&rest, " "));
    return table;
}

static size_t count_characters(const char *string)
{
    size_t count = 0;

    for (; *string; string++)
        count += ((unsigned char)*string & 0xc0) != 0x80;
    return count;
}

void table_print(const struct table *table, struct text *out)
{
    size_t *widths = arena_alloc(table->arena, table->n_columns, sizeof *widths);
    size_t blanks_owed = 0;

    for (size_t i = 0; i < table->n_cells; i++) {
        size_t *width = &widths[i % table->n_columns];

        *width = MAX(*width, count_characters(table->cells[i]));
    }
    for (size_t i = 0; i < table->n_cells; i++) {
        const char *cell = table->cells[i];
        size_t column = i % table->n_columns;

        if (*cell) {
            text_printf(out, "%*s%s", (int)blanks_owed, "", cell);
            blanks_owed = 0;
        }
        blanks_owed += widths[column] - count_characters(cell) + COLUMN_GAP;
        if (column == table->n_columns - 1) {
            text_puts(out, "\n");
            blanks_owed = 0;
        }
    }
}
