#include "sched/base/encoding.h"

#include <ctype.h>
#include <stdint.h>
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

uint32_t fnv1a_32(struct bytes bytes)
{
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < bytes.length; i++)
        hash = (hash ^ (uint8_t)bytes.data[i]) * 16777619U;
    return hash;
}
