#include "sched/base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct bytes bytes_of(const char *string)
{
    return (struct bytes){string, string ? strlen(string) : 0};
}

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

struct bytes bytes_between(struct bytes bytes, size_t start, size_t end)
{
    return start < end ? (struct bytes){bytes.data + start, end - start} : bytes_of("");
}

bool bytes_start_with(struct bytes bytes, struct bytes prefix)
{
    return prefix.length <= bytes.length &&
           bytes_equal(bytes_between(bytes, 0, prefix.length), prefix);
}

bool bytes_end_with(struct bytes bytes, struct bytes suffix)
{
    return suffix.length <= bytes.length &&
           bytes_equal(bytes_between(bytes, bytes.length - suffix.length, bytes.length), suffix);
}

size_t bytes_search(struct bytes bytes, size_t from, struct bytes part)
{
    if (from >= bytes.length)
        return bytes.length;

    const char *found = memmem(bytes.data + from, bytes.length - from, part.data, part.length);
    return found ? (size_t)(found - bytes.data) : bytes.length;
}

int bytes_order(struct bytes a, struct bytes b)
{
    size_t common = a.length < b.length ? a.length : b.length;
    int order = common > 0 ? memcmp(a.data, b.data, common) : 0;

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

size_t utf8_decode(struct bytes bytes, size_t at, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *data = (const unsigned char *)bytes.data + at;

    *code = data[0];
    if (data[0] < 0x80)
        return 1;
    if (data[0] < 0xc0 || data[0] >= 0xf8)
        return 0;

    size_t length = data[0] < 0xe0 ? 2 : data[0] < 0xf0 ? 3 : 4;
    if (length > bytes.length - at)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((data[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (data[i] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

bool bytes_are_utf8(struct bytes bytes)
{
    for (size_t at = 0; at < bytes.length;) {
        uint32_t code = 0;
        size_t length = (unsigned char)bytes.data[at] < 0x80 ? 1 : utf8_decode(bytes, at, &code);

        if (length == 0)
            return false;
        at += length;
    }
    return true;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct bytes bytes_trim(struct bytes bytes)
{
    if (bytes_start_with(bytes, bytes_of(BYTE_ORDER_MARK)))
        bytes = bytes_between(bytes, strlen(BYTE_ORDER_MARK), bytes.length);
    while (bytes.length > 0 && is_blank(bytes.data[0]))
        bytes = (struct bytes){bytes.data + 1, bytes.length - 1};
    while (bytes.length > 0 && is_blank(bytes.data[bytes.length - 1]))
        bytes.length--;
    return bytes;
}

bool string_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int strings_order(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(const char **strings, size_t n_strings)
{
    if (n_strings > 1)
        qsort(strings, n_strings, sizeof *strings, strings_order);
}

const char *pairs_find(const struct pair *pairs, size_t n_pairs, const char *key)
{
    for (size_t i = 0; i < n_pairs; i++)
        if (*pairs[i].key == *key && strcmp(pairs[i].key, key) == 0)
            return pairs[i].value;
    return NULL;
}

const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}

static void text_reserve(struct text *text, size_t length)
{
    if (text->data && length < text->capacity)
        return;
    text->capacity = length + length / 2 + 64;
    text->data = heap_resize(text->data, text->capacity, 1);
}

void text_append(struct text *text, const char *data, size_t length)
{
    text_reserve(text, text->length + length);
    if (length > 0)
        memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_puts(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list again;

    text_reserve(text, text->length);
    va_copy(again, arguments);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->data + text->length, room, format, arguments);
    if (length < 0)
        abort();
    if ((size_t)length >= room) {
        text_reserve(text, text->length + (size_t)length);
        (void)vsnprintf(text->data + text->length, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->length += (size_t)length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_resize(struct text *text, size_t length)
{
    text_reserve(text, length);
    if (length > text->length)
        memset(text->data + text->length, 0, length - text->length);
    text->length = length;
    text->data[length] = '\0';
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct bytes text_bytes(const struct text *text)
{
    return (struct bytes){text_string(text), text->length};
}

void text_release(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

/* C0 and C1 controls, line separators, and the marks that reorder a terminal's line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *printable(struct arena *arena, struct bytes bytes, size_t limit)
{
    SCOPED_TEXT out = {0};
    size_t at = 0;

    while (at < bytes.length && at < limit) {
        uint32_t code = 0;
        size_t length = utf8_decode(bytes, at, &code);

        if (length > 0 && !is_control(code)) {
            text_append(&out, bytes.data + at, length);
            at += length;
            continue;
        }
        unsigned char byte = (unsigned char)bytes.data[at++];
        if (byte == '\n' || byte == '\t')
            text_puts(&out, byte == '\n' ? "\\n" : "\\t");
        else
            text_printf(&out, "\\x%02x", byte);
    }
    if (at < bytes.length)
        text_puts(&out, "...");
    return arena_strdup(arena, text_string(&out));
}
