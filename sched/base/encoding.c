#include "sched/base/encoding.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char alphabets[][65] = {
    [BASE64_STANDARD] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    [BASE64_URL] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
};

void base64_append(struct text *out, struct bytes bytes, enum base64_alphabet alphabet)
{
    const char *digits = alphabets[alphabet];

    for (size_t at = 0; at < bytes.length; at += 3) {
        uint32_t bits = 0;
        char group[4];

        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < bytes.length ? (uint8_t)bytes.data[i] : 0);
        for (size_t i = 0; i < 4; i++)
            group[i] = (char)(at + i <= bytes.length ? digits[bits >> (18 - 6 * i) & 63] : '=');
        text_append(out, group, 4);
    }
}

bool base64_decode(struct text *out, struct bytes encoded, enum base64_alphabet alphabet)
{
    const char *digits = alphabets[alphabet];
    size_t n_digits = 0;
    size_t n_pads = 0;
    uint32_t bits = 0;

    for (size_t at = 0; at < encoded.length; at++) {
        char c = encoded.data[at];
        const char *digit = memchr(digits, c, 64);

        n_pads += c == '=';
        if (c == '=' || c == '\r' || c == '\n')
            continue;
        if (!digit || n_pads > 0)
            return false;
        bits = bits << 6 | (uint32_t)(digit - digits);
        if (n_digits++ % 4 != 0)
            text_append(out, &(char){(char)(bits >> (6 - 2 * ((n_digits - 1) % 4)))}, 1);
    }
    return n_pads <= 2 && (n_digits + n_pads) % 4 == 0;
}

void url_query_append(struct text *out, struct bytes bytes)
{
    static const char hex[] = "0123456789ABCDEF";

    for (size_t at = 0; at < bytes.length; at++) {
        uint8_t byte = (uint8_t)bytes.data[at];

        if (isalnum(byte) || (byte && strchr("-_.~ ", byte)))
            text_append(out, byte == ' ' ? "+" : bytes.data + at, 1);
        else
            text_append(out, (char[]){'%', hex[byte >> 4], hex[byte & 15]}, 3);
    }
}

/* Of \uXXXX at `at`, or -1. */
static long unit_read(struct bytes text, size_t at)
{
    char digits[5] = {0};

    if (at + 6 > text.length || memcmp(text.data + at, "\\u", 2) != 0)
        return -1;
    memcpy(digits, text.data + at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* The last is read, but not written. */
static const char escape_letters[] = "\"\\bfnrt/";
static const char escape_bytes[] = "\"\\\b\f\n\r\t/";

size_t json_escape_read(struct bytes text, size_t at, uint32_t *code)
{
    bool has_letter = at + 1 < text.length && text.data[at + 1];
    const char *letter = has_letter ? strchr(escape_letters, text.data[at + 1]) : NULL;

    if (letter) {
        *code = (uint32_t)escape_bytes[letter - escape_letters];
        return 2;
    }

    long high = unit_read(text, at);
    long low = unit_read(text, at + 6);
    if (high < 0)
        return 0;

    bool is_pair = high >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37;
    *code = (uint32_t)(is_pair ? 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff) : high);
    return is_pair ? 12 : 6;
}

bool json_escape_append(struct text *out, uint32_t code, bool escapes_html)
{
    static const char hex[] = "0123456789abcdef";
    bool is_html = code == '<' || code == '>' || code == '&';

    if (code >= ' ' && code != '"' && code != '\\' && code != 0x2028 && code != 0x2029 &&
        !(is_html && escapes_html))
        return false;

    const char *byte = code > 0 && code < 0x80 ? strchr(escape_bytes, (int)code) : NULL;
    if (byte)
        text_append(out, (char[]){'\\', escape_letters[byte - escape_bytes]}, 2);
    else
        text_append(out,
                    (char[]){'\\', 'u', hex[code >> 12], hex[code >> 8 & 15], hex[code >> 4 & 15],
                             hex[code & 15]},
                    6);
    return true;
}

uint32_t fnv1a_32(struct bytes bytes)
{
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < bytes.length; i++)
        hash = (hash ^ (uint8_t)bytes.data[i]) * 16777619U;
    return hash;
}
