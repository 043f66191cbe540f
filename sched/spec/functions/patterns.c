/* regex_replace, with PCRE2 for Go's patterns. Every step of a match is paid for. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "sched/spec/functions/call.h"

#define MATCH_HEAP_MAX_KIB 8192

struct search {
    struct call *call;
    struct bytes text;
    pcre2_code *pattern;
    pcre2_match_data *match;
    pcre2_match_context *context;
    size_t position;
    size_t step_cost;
};

static int step_pay(pcre2_callout_block *step, void *data)
{
    struct search *search = data;
    size_t from = search->position;
    size_t to = search->position = step->current_position;

    return call_spend(search->call, search->step_cost + (to > from ? to - from : from - to))
               ? 0
               : PCRE2_ERROR_CALLOUT;
}

/* Nothing for a group that does not exist or took no part. */
static void group_append(struct search *search, struct text *out, const char *name)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->match);
    char *end = NULL;
    long number = strtol(name, &end, 10);

    if (*end != '\0')
        number = pcre2_substring_number_from_name(search->pattern, (PCRE2_SPTR)name);
    if (number >= 0 && number < pcre2_get_ovector_count(search->match) &&
        offsets[2 * number] < offsets[2 * number + 1])
        call_append(search->call, out,
                    (struct bytes){search->text.data + offsets[2 * number],
                                   offsets[2 * number + 1] - offsets[2 * number]});
}

/* $1, $name and ${name} stand for groups, and $$ for a dollar sign. */
static void replacement_append(struct search *search, struct text *out, const char *next)
{
    while (*next && call_spend(search->call, 8)) {
        bool has_braces = next[0] == '$' && next[1] == '{';
        const char *name = next + 1 + has_braces;
        size_t length = 0;

        while (*next == '$' && (isalnum((unsigned char)name[length]) || name[length] == '_'))
            length++;
        if (length > 0 && (!has_braces || name[length] == '}')) {
            call_spend(search->call, 32 + length);
            group_append(search, out, arena_strndup(search->call->arena, name, length));
            next = name + length + has_braces;
        } else {
            text_append(out, next, 1);
            next += next[0] == '$' && next[1] == '$' ? 2 : 1;
        }
    }
}

static struct value matches_replace(struct search *search)
{
    struct call *call = search->call;
    struct bytes text = search->text;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->match);
    SCOPED_TEXT out = {0};
    size_t copied = 0;

    for (size_t at = 0; at <= text.length && call_spend(call, 64);) {
        int rc = pcre2_match(search->pattern, (PCRE2_SPTR)text.data, text.length, at,
                             PCRE2_NO_UTF_CHECK, search->match, search->context);

        if (rc == PCRE2_ERROR_NOMATCH)
            break;
        if (rc < 0 || offsets[0] < copied || offsets[1] < offsets[0])
            return evaluator_exhaust(call->evaluator, call->at);
        text_append(&out, text.data + copied, offsets[0] - copied);
        /* An empty match right behind another one does not count. */
        if (offsets[1] > copied || offsets[0] == 0)
            replacement_append(search, &out, call->args[2].text);
        copied = offsets[1];
        at = copied > at ? copied : at + 1;
        while (at < text.length && (text.data[at] & 0xc0) == 0x80)
            at++;
    }
    text_append(&out, text.data + copied, text.length - copied);
    return call_string(call, text_bytes(&out));
}

static struct value regex_replace_run(struct call *call)
{
    const uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT |
                             PCRE2_NEVER_BACKSLASH_C | PCRE2_NO_START_OPTIMIZE;
    struct search search = {.call = call, .text = bytes_of(call->args[0].text)};
    PCRE2_SIZE offset = 0;
    uint32_t n_references = 0;
    int code = 0;

    if (!call_spend(call, 2048 + (size_t)64 * call->args[1].size))
        return value_failed(call->at);
    search.pattern = pcre2_compile((PCRE2_SPTR)call->args[1].text, PCRE2_ZERO_TERMINATED, options,
                                   &code, &offset, NULL);
    pcre2_pattern_info(search.pattern, PCRE2_INFO_BACKREFMAX, &n_references);
    if (!search.pattern || n_references > 0) {
        pcre2_code_free(search.pattern);
        return call_fail(call, "needs a regular expression, without back references");
    }

    size_t size = 0;
    pcre2_pattern_info(search.pattern, PCRE2_INFO_SIZE, &size);
    call_spend(call, size);
    search.match = pcre2_match_data_create_from_pattern(search.pattern, NULL);
    search.context = pcre2_match_context_create(NULL);
    if (!search.match || !search.context)
        abort();
    search.step_cost = 8 + pcre2_get_ovector_count(search.match);
    pcre2_set_callout(search.context, step_pay, &search);
    pcre2_set_heap_limit(search.context, MATCH_HEAP_MAX_KIB);

    struct value value = matches_replace(&search);
    pcre2_match_context_free(search.context);
    pcre2_match_data_free(search.match);
    pcre2_code_free(search.pattern);
    return value;
}

const struct function pattern_functions[] = {
    {"regex_replace", "sss", regex_replace_run, PURE},
    {0},
};
