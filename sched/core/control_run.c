/* The grammar of launch and dispatch; see control.h. */
#include <errno.h>
#include <string.h>

#include "sched/core/control.h"
#include "sched/spec/job.h"

#define PAYLOAD_FLAG "--payload"

struct reader {
    struct arena *arena;
    const char *line;
    const char *at;
    int column; /* Of the latest word. */
    struct error *err;
};

/* `*word` is NULL at the end of the line. */
static int word_read(struct reader *reader, char **word)
{
    SCOPED_TEXT out = {0};
    const char *at = reader->at + strspn(reader->at, " \t");
    char quote = '\0';

    *word = NULL;
    reader->column = (int)(at - reader->line) + 1;
    if (*at == '\0')
        return 0;
    for (; *at && (quote || (*at != ' ' && *at != '\t')); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? '\0' : *at);
            continue;
        }
        at += quote == '"' && at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        text_append(&out, at, 1);
    }
    if (quote)
        return error_set(
            reader->err, EINVAL,
            "1:%d: a quote is not closed; put a value that has one into the other kind",
            reader->column);
    reader->at = at;
    *word = arena_strdup(reader->arena, text_string(&out));
    return 0;
}

static int payload_read(struct reader *reader, const char *rest, struct run_order *order)
{
    int column = reader->column;
    char *next = NULL;
    int rc = *rest == '\0' ? word_read(reader, &next) : 0;
    const char *file = *rest == '=' ? rest + 1 : next;

    if (rc == 0 && (!file || !*file || order->payload_file))
        return error_set(reader->err, EINVAL, "1:%d: " PAYLOAD_FLAG " takes one file, once",
                         column);
    order->payload_file = file;
    return rc;
}

static int word_take(struct reader *reader, char *word, struct run_order *order)
{
    char *equals = strchr(word, '=');

    if (strncmp(word, PAYLOAD_FLAG, strlen(PAYLOAD_FLAG)) == 0)
        return payload_read(reader, word + strlen(PAYLOAD_FLAG), order);
    if (!equals && !order->name) {
        order->name = word;
        return 0;
    }
    if (!equals || equals == word)
        return error_set(reader->err, EINVAL,
                         "1:%d: expected KEY=VALUE or " PAYLOAD_FLAG
                         " FILE; a value with blanks needs quotes",
                         reader->column);
    *equals = '\0';
    if (pairs_find(order->meta, order->n_meta, word))
        return error_set(reader->err, EINVAL, "1:%d: the meta key \"%s\" is given twice",
                         reader->column, printable(reader->arena, bytes_of(word), NAME_MAX_BYTES));
    *ARENA_PUSH(reader->arena, order->meta, order->n_meta) = (struct pair){word, equals + 1};
    return 0;
}

int run_order_parse(struct arena *arena, struct bytes line, struct run_order *order,
                    struct error *err)
{
    line = bytes_trim(line);

    const char *text = arena_strndup(arena, line.data, line.length);
    struct reader reader = {arena, text, text, .err = err};
    char *word = NULL;

    *order = (struct run_order){0};
    if (strlen(text) != line.length || !bytes_are_utf8(line))
        return error_set(err, EINVAL,
                         "1:1: the line is not UTF-8 text; a payload can hold any bytes");

    int rc = word_read(&reader, &word); /* The verb. */
    while (rc == 0 && (rc = word_read(&reader, &word)) == 0 && word)
        rc = word_take(&reader, word, order);
    return rc;
}
