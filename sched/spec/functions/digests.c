/* Digests come from libmd: libcrypto would cost the daemon more memory than all else it loads. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "sched/spec/functions/call.h"

#define UUID_BYTES 16

static struct value digest_run(struct call *call)
{
    const uint8_t *data = (const uint8_t *)call->args[0].text;
    size_t length = strlen(call->args[0].text);
    char hex[SHA512_DIGEST_STRING_LENGTH];

    call_spend(call, 256);
    if (call_is(call, "md5"))
        MD5Data(data, length, hex);
    else if (call_is(call, "sha1"))
        SHA1Data(data, length, hex);
    else if (call_is(call, "sha256"))
        SHA256Data(data, length, hex);
    else
        SHA512Data(data, length, hex);
    return call_string(call, bytes_of(hex));
}

static struct value uuid_format(struct call *call, unsigned char *bytes, int version)
{
    SCOPED_TEXT out = {0};

    call_spend(call, 1024);
    bytes[6] = (unsigned char)((bytes[6] & 0x0f) | version << 4);
    bytes[8] = (unsigned char)((bytes[8] & 0x3f) | 0x80);
    for (int i = 0; i < UUID_BYTES; i++)
        text_printf(&out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
    return call_string(call, text_bytes(&out));
}

static bool uuid_parse(const char *text, unsigned char *bytes)
{
    bool has_braces = *text == '{';

    text += strncasecmp(text, "urn:uuid:", 9) == 0 ? 9 : has_braces;
    for (int i = 0; i < UUID_BYTES; i++, text += 2) {
        text += *text == '-';
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        bytes[i] = (unsigned char)strtol((char[]){text[0], text[1], 0}, NULL, 16);
    }
    return strcmp(text, has_braces ? "}" : "") == 0;
}

static struct value uuidv5_run(struct call *call)
{
    static const struct pair spaces[] = {
        {"dns", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
        {"url", "6ba7b811-9dad-11d1-80b4-00c04fd430c8"},
        {"oid", "6ba7b812-9dad-11d1-80b4-00c04fd430c8"},
        {"x500", "6ba7b814-9dad-11d1-80b4-00c04fd430c8"},
    };
    const char *known = pairs_find(spaces, COUNT_OF(spaces), call->args[0].text);
    unsigned char bytes[SHA1_DIGEST_LENGTH];
    SHA1_CTX state;

    if (!uuid_parse(known ? known : call->args[0].text, bytes))
        return call_fail(call, "needs \"dns\", \"url\", \"oid\", \"x500\" or a UUID first");
    SHA1Init(&state);
    SHA1Update(&state, bytes, UUID_BYTES);
    SHA1Update(&state, (const uint8_t *)call->args[1].text, strlen(call->args[1].text));
    SHA1Final(bytes, &state);
    return uuid_format(call, bytes, 5);
}

static struct value uuidv4_run(struct call *call)
{
    unsigned char bytes[UUID_BYTES];

    call->evaluator->host->randomize(bytes, sizeof bytes);
    return uuid_format(call, bytes, 4);
}

const struct function digest_functions[] = {
    {"bcrypt", "", NULL, PURE},
    {"md5", "s", digest_run, PURE},
    {"rsadecrypt", "", NULL, PURE},
    {"sha1", "s", digest_run, PURE},
    {"sha256", "s", digest_run, PURE},
    {"sha512", "s", digest_run, PURE},
    {"uuidv4", "", uuidv4_run, NEEDS_HOST},
    {"uuidv5", "ss", uuidv5_run, PURE},
    {0},
};
