#include <string.h>

#include "sched/base/encoding.h"
#include "sched/spec/functions/call.h"
#include "sched/spec/hcl/json.h"

static struct value base64encode_run(struct call *call)
{
    SCOPED_TEXT out = {0};

    base64_append(&out, bytes_of(call->args[0].text), BASE64_STANDARD);
    return call_string(call, text_bytes(&out));
}

static struct value base64decode_run(struct call *call)
{
    SCOPED_TEXT out = {0};

    if (!base64_decode(&out, bytes_of(call->args[0].text), BASE64_STANDARD))
        return call_fail(call, "needs Base64, padded with = to a multiple of four");
    return call_string(call, text_bytes(&out));
}

static struct value urlencode_run(struct call *call)
{
    SCOPED_TEXT out = {0};

    url_query_append(&out, bytes_of(call->args[0].text));
    return call_string(call, text_bytes(&out));
}

static struct value jsonencode_run(struct call *call)
{
    SCOPED_TEXT out = {0};

    json_text_write(call->evaluator, &out, call->args);
    return call_string(call, text_bytes(&out));
}

static struct value jsondecode_run(struct call *call)
{
    struct json_text json =
        json_text_read(call->evaluator, bytes_of(call->args[0].text), &call->at);

    return json.state == HCL_WHOLE ? json.value
                                   : call_fail(call, "cannot read this: %s", json.fault);
}

/* Moves `*next` to the comma, the newline or the end that follows. False if its quotes are wrong.
 */
static bool cell_read(const char **next, struct text *cell)
{
    const char *at = *next;
    bool in_quotes = *at == '"';
    bool was_quoted = in_quotes;

    for (at += in_quotes; *at && (in_quotes || !strchr(",\n", *at)); at++) {
        if (*at == '\r' && (at[1] == '\n' || !at[1]))
            continue;
        if (!in_quotes && (was_quoted || *at == '"'))
            return false;
        if (*at == '"' && at[1] != '"') {
            in_quotes = false;
            continue;
        }
        at += *at == '"';
        text_append(cell, at, 1);
    }
    *next = at;
    return !in_quotes;
}

static bool row_read(struct call *call, const char **next, struct values *cells)
{
    for (;; ++*next) {
        SCOPED_TEXT cell = {0};

        if (!cell_read(next, &cell) || !call_spend(call, 256))
            return false;
        values_add(call->arena, cells, call_string(call, text_bytes(&cell)));
        if (**next != ',')
            return call_spend(call, 0);
    }
}

static struct value csvdecode_run(struct call *call)
{
    const char *next = call->args[0].text;
    struct values header = {0};
    struct values rows = {0};

    while (*(next += strspn(next, "\r\n"))) {
        struct values cells = {0};

        if (!row_read(call, &next, &cells) || (header.count > 0 && cells.count != header.count))
            return call_fail(call, "needs CSV with equally many fields on each line");
        if (header.count == 0) {
            header = cells;
            continue;
        }
        for (size_t i = 0; i < cells.count; i++) {
            cells.items[i].key = header.items[i].text;
            if (!call_spend(call, header.items[i].size))
                return value_failed(call->at);
        }
        values_add(call->arena, &rows, value_object(call->evaluator, call->at, cells, SHAPE_MIXED));
    }
    if (header.count == 0 || call_list(call, header, SHAPE_SET).n_items != header.count)
        return call_fail(call, "needs a first line that names each column once");
    return call_list(call, rows, SHAPE_UNIFORM);
}

const struct function encoding_functions[] = {
    {"base64decode", "s", base64decode_run, PURE},
    {"base64encode", "s", base64encode_run, PURE},
    {"csvdecode", "s", csvdecode_run, PURE},
    {"jsondecode", "s", jsondecode_run, PURE},
    {"jsonencode", "?", jsonencode_run, PURE},
    {"urlencode", "s", urlencode_run, PURE},
    {0},
};
