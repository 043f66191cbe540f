#include "sched/spec/hcl/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define EXPONENT_MAX 100

const char *number_normalize(struct arena *arena, struct bytes number)
{
    char *digits = arena_strndup(arena, number.data, number.length);
    long length = (long)strcspn(digits, "eE");
    long exponent = digits[length] ? strtol(digits + length + 1, NULL, 10) : 0;
    long point = (long)strcspn(digits, ".eE");

    if (exponent > EXPONENT_MAX || exponent < -EXPONENT_MAX)
        return NULL;
    if (point < length)
        memmove(digits + point, digits + point + 1, (size_t)(--length - point));
    point += exponent;
    for (; length > 0 && digits[0] == '0'; length--, point--)
        digits++;
    while (length > 0 && digits[length - 1] == '0')
        length--;
    if (length == 0)
        return "0";

    SCOPED_TEXT out = {0};
    for (long i = MIN(point - 1, 0); i < MAX(length, point); i++) {
        if (i == point)
            text_puts(&out, ".");
        text_append(&out, i >= 0 && i < length ? &digits[i] : "0", 1);
    }
    return arena_strdup(arena, text_string(&out));
}

static bool text_has(struct bytes text, size_t at, const char *string)
{
    size_t length = strlen(string);

    return at + length <= text.length && memcmp(text.data + at, string, length) == 0;
}

static uint32_t blanks_skip(struct bytes text, struct hcl_span span)
{
    while (span.at < span.end && isspace((unsigned char)text.data[span.at]))
        span.at++;
    return span.at;
}

static struct hcl_span literal_strip(struct bytes text, struct hcl_span span)
{
    if (span.at >= 2 && text_has(text, span.at - 2, "~}"))
        span.at = blanks_skip(text, span);
    if (text_has(text, span.end, "${~") || text_has(text, span.end, "%{~"))
        while (span.end > span.at && isspace((unsigned char)text.data[span.end - 1]))
            span.end--;
    return span;
}

static bool part_starts_line(struct bytes text, const struct hcl_node *part)
{
    return text.data[part->span.at - 1] == '\n';
}

/* A line of only blanks neither counts towards the indent nor loses it. */
static bool line_is_blank(struct bytes text, struct hcl_span span)
{
    return blanks_skip(text, span) == span.end && text.data[span.end - 1] == '\n';
}

size_t template_indent(struct bytes text, const struct hcl_node *template)
{
    size_t indent = SIZE_MAX;

    if (!text_has(text, template->span.at, "<<-"))
        return 0;
    for (size_t i = 0; i < template->n_children; i++) {
        const struct hcl_node *part = &template->children[i];

        if (part_starts_line(text, part) && !line_is_blank(text, part->span))
            indent = MIN(indent, blanks_skip(text, part->span) - part->span.at);
    }
    return indent;
}

static void utf8_append(struct text *out, unsigned long code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t n_more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    char encoded[4];

    for (size_t i = n_more; i > 0; i--, code >>= 6)
        encoded[i] = (char)(0x80 | (code & 0x3f));
    encoded[0] = (char)(leads[n_more] | code);
    text_append(out, encoded, n_more + 1);
}

/* Returns the length of the escape, whose backslash is at `escape`. */
static uint32_t escape_append(struct text *out, const char *escape)
{
    char selector = escape[1];

    if (selector == 'u' || selector == 'U') {
        uint32_t n_digits = selector == 'u' ? 4 : 8;
        char digits[9] = {0};

        utf8_append(out, strtoul(memcpy(digits, escape + 2, n_digits), NULL, 16));
        return 2 + n_digits;
    }
    if (selector == 'n' || selector == 'r' || selector == 't')
        text_puts(out, selector == 'n' ? "\n" : selector == 'r' ? "\r" : "\t");
    else
        text_append(out, &selector, 1);
    return 2;
}

void literal_append(struct text *out, struct bytes text, const struct hcl_node *template,
                    const struct hcl_node *literal, size_t indent)
{
    struct hcl_span span = literal_strip(text, literal->span);

    if (part_starts_line(text, literal) && !line_is_blank(text, literal->span))
        span.at += (uint32_t)indent;
    while (span.at < span.end) {
        if (text.data[span.at] == '\\' && template->kind == HCL_QUOTED) {
            span.at += escape_append(out, text.data + span.at);
            continue;
        }
        if (text_has(text, span.at, "$${") || text_has(text, span.at, "%%{") ||
            text_has(text, span.at, "\r\n"))
            span.at++;
        text_append(out, text.data + span.at++, 1);
    }
}
