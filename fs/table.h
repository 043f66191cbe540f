/* fs/table.h: text in aligned columns. */
#pragma once

#include "sched/base/text.h"

/* Fill in the first two fields and leave the rest zero. */
struct table {
    struct arena *arena;
    size_t n_columns;
    const char **cells;
    size_t n_cells;
};

/* Adds the next cell; rows fill from the left. It borrows `cell`, which is UTF-8. */
void table_add(struct table *table, const char *cell);
__attribute__((format(printf, 2, 3))) void table_addf(struct table *table, const char *format, ...);

/* A table whose first row is `headings`, which has a blank between one and the next. */
struct table table_with_headings(struct arena *arena, const char *headings);

/* No line ends in a blank. */
void table_print(const struct table *table, struct text *out);
