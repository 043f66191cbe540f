#include "sched/base/regexp.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_HEAP_MAX_KIB 8192
#define GROUP_NAME_MAX 128
#define CODE_MAX 0x10ffff

struct regexp {
    struct regexp_payer payer;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    size_t position;
    size_t step_cost;
    size_t byte_cost; /* Of passing over the text, beyond one unit. */
};

static bool pay(const struct regexp *regexp, size_t cost)
{
    return regexp->payer.pay(regexp->payer.context, cost);
}

static int step_pay(pcre2_callout_block *step, void *data)
{
    struct regexp *regexp = data;
    size_t from = regexp->position;
    size_t to = regexp->position = step->current_position;

    return pay(regexp,
               regexp->step_cost + (1 + regexp->byte_cost) * (to > from ? to - from : from - to))
               ? 0
               : PCRE2_ERROR_CALLOUT;
}

/* What PCRE2 may spend on a pattern with no callout in between. Errs on the high side. */
struct hidden_costs {
    size_t n_wide; /* Members of classes that are tried one by one. */
    size_t longest_repeat; /* {n} is one step, even if it fails at the last character. */
    size_t n_folded; /* Under (?i), compiling visits every character of a range. */
};

/* The highest character that a range may end with, if `rest` follows its dash. */
static size_t range_end(const char *rest)
{
    rest += strspn(rest, " \t");
    if (rest[0] == '\\' && rest[1] && (strchr("oNQE", rest[1]) || strncmp(rest + 1, "x{", 2) == 0))
        return CODE_MAX;

    unsigned char lead = (unsigned char)rest[rest[0] == '\\'];
    return lead >= 0xf0 ? CODE_MAX : lead >= 0xe0 ? 0xffff : lead >= 0x80 ? 0x7ff : 0;
}

static struct hidden_costs hidden_costs_find(struct bytes pattern)
{
    struct hidden_costs costs = {0};
    SCOPED_TEXT copy = {0};
    bool ignores_case = false;

    text_append(&copy, pattern.data, pattern.length);
    for (const char *next = copy.data; next < copy.data + copy.length; next++) {
        size_t count = *next == '{' ? strtoul(next + 1, NULL, 10) : 0;

        if (next[0] == '(' && next[1] == '?')
            ignores_case |= memchr(next + 2, 'i', strspn(next + 2, "imnsxJU^")) != NULL;
        if (*next == '-' && ignores_case)
            costs.n_folded += range_end(next + 1);
        if (count <= UINT16_MAX && count > costs.longest_repeat)
            costs.longest_repeat = count;
        costs.n_wide += (unsigned char)*next >= 0xc0 ||
                        (*next == '\\' && next[1] && strchr("xopPNhHvV", next[1]));
    }
    return costs;
}

static int too_costly(struct error *err)
{
    return error_set(err, EINVAL, "this regular expression is too long, or its ranges too wide");
}

/* Sets `regexp->code`, which is to be freed after a failure too. */
static int code_compile(struct regexp *regexp, struct bytes pattern, struct hidden_costs *hidden,
                        struct error *err)
{
    const uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT |
                             PCRE2_NEVER_BACKSLASH_C | PCRE2_NO_START_OPTIMIZE;
    PCRE2_UCHAR cause[256];
    PCRE2_SIZE offset = 0;
    uint32_t n_references = 0;
    size_t size = 0;
    int rc = 0;

    if (!pay(regexp, 2048 + 64 * pattern.length))
        return too_costly(err);
    *hidden = hidden_costs_find(pattern);
    if (!pay(regexp, 2 * hidden->n_folded))
        return too_costly(err);
    regexp->code = pcre2_compile((PCRE2_SPTR)(pattern.length > 0 ? pattern.data : ""),
                                 pattern.length, options, &rc, &offset, NULL);
    if (!regexp->code) {
        pcre2_get_error_message(rc, cause, sizeof cause);
        return error_set(err, EINVAL, "this is not a regular expression: %s", (const char *)cause);
    }
    pcre2_pattern_info(regexp->code, PCRE2_INFO_BACKREFMAX, &n_references);
    pcre2_pattern_info(regexp->code, PCRE2_INFO_SIZE, &size);
    if (n_references > 0)
        return error_set(err, EINVAL, "a regular expression cannot have back references");
    return pay(regexp, size) ? 0 : too_costly(err);
}

int regexp_check(struct bytes pattern, struct regexp_payer payer, struct error *err)
{
    struct regexp regexp = {.payer = payer};
    int rc = code_compile(&regexp, pattern, &(struct hidden_costs){0}, err);

    pcre2_code_free(regexp.code);
    return rc;
}

struct regexp *regexp_compile(struct bytes pattern, struct regexp_payer payer)
{
    struct regexp regexp = {.payer = payer};
    struct hidden_costs hidden = {0};
    struct error err;

    if (code_compile(&regexp, pattern, &hidden, &err) < 0) {
        pcre2_code_free(regexp.code);
        return NULL;
    }
    regexp.match = pcre2_match_data_create_from_pattern(regexp.code, NULL);
    regexp.context = pcre2_match_context_create(NULL);
    if (!regexp.match || !regexp.context)
        abort();
    regexp.byte_cost = hidden.n_wide / 2;
    regexp.step_cost = 8 + pcre2_get_ovector_count(regexp.match) +
                       (1 + regexp.byte_cost) * (hidden.longest_repeat / 2) + regexp.byte_cost;

    struct regexp *kept = memcpy(heap_alloc(1, sizeof regexp), &regexp, sizeof regexp);
    pcre2_set_callout(kept->context, step_pay, kept);
    pcre2_set_heap_limit(kept->context, MATCH_HEAP_MAX_KIB);
    return kept;
}

void regexp_free(struct regexp *regexp)
{
    if (!regexp)
        return;
    pcre2_match_context_free(regexp->context);
    pcre2_match_data_free(regexp->match);
    pcre2_code_free(regexp->code);
    free(regexp);
}

int regexp_next(struct regexp *regexp, struct regexp_search *search)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regexp->match);
    struct bytes text = search->text.length > 0 ? search->text : bytes_of("");

    while (search->next <= text.length) {
        size_t at = regexp->position = search->next;

        /* A step is paid for afterwards, so the longest that there can be is paid for ahead. */
        if (!pay(regexp, 64 + (at == 0 ? regexp->byte_cost * text.length : 0)))
            return -E2BIG;

        int rc = pcre2_match(regexp->code, (PCRE2_SPTR)text.data, text.length, at,
                             PCRE2_NO_UTF_CHECK, regexp->match, regexp->context);
        if (rc == PCRE2_ERROR_NOMATCH)
            break;
        if (rc < 0 || offsets[0] < search->end || offsets[1] < offsets[0])
            return -E2BIG;
        search->next = offsets[1] > at ? offsets[1] : at + 1;
        while (search->next < text.length && (text.data[search->next] & 0xc0) == 0x80)
            search->next++;
        /* An empty match right behind another one does not count. */
        if (offsets[1] > search->end || at == 0) {
            search->start = offsets[0];
            search->end = offsets[1];
            return 1;
        }
    }
    return 0;
}

/* Empty for a group that does not exist or took no part. */
static struct bytes group_find(const struct regexp *regexp, struct bytes text, struct bytes name)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regexp->match);
    char string[GROUP_NAME_MAX + 1] = {0};
    char *end = NULL;

    if (name.length > GROUP_NAME_MAX)
        return bytes_of("");

    long number = strtol(memcpy(string, name.data, name.length), &end, 10);
    if (*end != '\0')
        number = pcre2_substring_number_from_name(regexp->code, (PCRE2_SPTR)string);
    if (number < 0 || number >= pcre2_get_ovector_count(regexp->match) ||
        offsets[2 * number] >= offsets[2 * number + 1])
        return bytes_of("");
    return (struct bytes){text.data + offsets[2 * number],
                          offsets[2 * number + 1] - offsets[2 * number]};
}

static bool replacement_append(const struct regexp *regexp, struct bytes text,
                               struct bytes replacement, struct text *out)
{
    const char *data = replacement.data;

    for (size_t at = 0; at < replacement.length;) {
        bool is_dollar = data[at] == '$' && at + 1 < replacement.length;
        bool has_braces = is_dollar && data[at + 1] == '{';
        size_t start = at + 1 + has_braces;
        size_t end = start;
        struct bytes piece = {data + at, 1};

        while (is_dollar && end < replacement.length &&
               (isalnum((unsigned char)data[end]) || data[end] == '_'))
            end++;
        if (end > start && (!has_braces || (end < replacement.length && data[end] == '}'))) {
            piece = group_find(regexp, text, (struct bytes){data + start, end - start});
            at = end + has_braces;
        } else {
            at += is_dollar && data[at + 1] == '$' ? 2 : 1;
        }
        if (!pay(regexp, (end > start ? 40 : 8) + end - start + piece.length))
            return false;
        text_append(out, piece.data, piece.length);
    }
    return true;
}

int regexp_replace(struct regexp *regexp, struct bytes text, struct bytes replacement,
                   struct text *out)
{
    struct regexp_search search = {.text = text.length > 0 ? text : bytes_of("")};
    size_t copied = 0;
    int rc = 0;

    while ((rc = regexp_next(regexp, &search)) > 0) {
        text_append(out, search.text.data + copied, search.start - copied);
        if (!replacement_append(regexp, search.text, replacement, out))
            return -E2BIG;
        copied = search.end;
    }
    text_append(out, search.text.data + copied, text.length - copied);
    return rc;
}
