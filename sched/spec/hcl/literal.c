#include "sched/spec/hcl/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/unicode.h"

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

/* `~` strips before the indent is measured, so a line that it has joined to the one above keeps its
 * blanks. */
static bool literal_starts_line(struct bytes text, const struct hcl_node *literal)
{
    uint32_t at = literal->span.at - 1;

    if (text.data[at] != '\n')
        return false;
    while (text.data[at - 1] != '\n' && isspace((unsigned char)text.data[at - 1]))
        at--;
    return !text_has(text, at - 2, "~}");
}

/* A line of only blanks neither counts towards the indent nor loses it. */
static bool line_is_blank(struct bytes text, struct hcl_span span)
{
    return span.at < span.end && blanks_skip(text, span) == span.end &&
           text.data[span.end - 1] == '\n';
}

static void indent_lower(struct bytes text, struct template_layout *layout,
                         const struct hcl_node *parts)
{
    for (size_t i = 0; i < parts->n_children; i++) {
        const struct hcl_node *part = &parts->children[i];

        for (size_t j = 1; part->kind != HCL_INTERPOLATION && j < part->n_children; j++)
            indent_lower(text, layout, &part->children[j]);
        if (part->kind != HCL_LITERAL)
            continue;

        struct hcl_span span = literal_strip(text, part->span);
        if (literal_starts_line(text, part) && !line_is_blank(text, span))
            layout->indent = MIN(layout->indent, blanks_skip(text, span) - span.at);
        if (span.at < span.end && text.data[span.end - 1] == '\n' &&
            (text_has(text, span.end, "${") || text_has(text, span.end, "%{")))
            layout->indent = 0;
    }
}

struct template_layout template_measure(struct bytes text, const struct hcl_node *template)
{
    struct template_layout layout = {.has_escapes = template->kind == HCL_QUOTED};

    if (!text_has(text, template->span.at, "<<-") || template->n_children == 0 ||
        template->children->kind != HCL_LITERAL)
        return layout;
    layout.indent = SIZE_MAX;
    indent_lower(text, &layout, template);
    return layout;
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

void literal_append(struct text *out, struct bytes text, const struct template_layout *layout,
                    const struct hcl_node *literal)
{
    struct hcl_span span = literal_strip(text, literal->span);

    if (layout->indent > 0 && literal_starts_line(text, literal) && !line_is_blank(text, span))
        span.at += (uint32_t)layout->indent;
    while (span.at < span.end) {
        uint32_t plain_end = span.at;

        while (plain_end < span.end && !strchr("\\$%\r", text.data[plain_end]))
            plain_end++;
        text_append(out, text.data + span.at, plain_end - span.at);
        span.at = plain_end;
        if (span.at == span.end)
            break;
        if (text.data[span.at] == '\\' && layout->has_escapes) {
            span.at += escape_append(out, text.data + span.at);
            continue;
        }
        if (text_has(text, span.at, "$${") || text_has(text, span.at, "%%{") ||
            text_has(text, span.at, "\r\n"))
            span.at++;
        text_append(out, text.data + span.at++, 1);
    }
}
