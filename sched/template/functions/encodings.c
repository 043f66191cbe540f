#include <string.h>
#include <sys/types.h>

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "sched/base/encoding.h"
#include "sched/template/builtin.h"

enum { MD5_SUM, SHA1_SUM, SHA256_SUM, SHA512_SUM };

static struct datum encode_run(struct invocation *call)
{
    SCOPED_TEXT out = {0};

    if (work_spend(call->work, 4 * call->args[0].string.length))
        base64_append(&out, call->args[0].string, (enum base64_alphabet)call->variant);
    return datum_text(call->work, &out);
}

static struct datum decode_run(struct invocation *call)
{
    SCOPED_TEXT out = {0};

    if (work_spend(call->work, 12 * call->args[0].string.length) &&
        !base64_decode(&out, call->args[0].string, (enum base64_alphabet)call->variant))
        return builtin_fail(call, "needs Base64, padded with = to a multiple of four");
    return datum_text(call->work, &out);
}

static struct datum digest_run(struct invocation *call)
{
    const uint8_t *data = (const uint8_t *)call->args[0].string.data;
    size_t length = call->args[0].string.length;
    char *hex = arena_alloc(call->work->arena, SHA512_DIGEST_STRING_LENGTH, 1);

    if (!work_spend(call->work, 1500 + 4 * length))
        return NO_DATUM;
    if (call->variant == MD5_SUM)
        return datum_string(MD5Data(data, length, hex));
    if (call->variant == SHA1_SUM)
        return datum_string(SHA1Data(data, length, hex));
    return datum_string((call->variant == SHA256_SUM ? SHA256Data : SHA512Data)(data, length, hex));
}

static void hmac_begin(SHA2_CTX *state, const uint8_t *key, uint8_t mask)
{
    uint8_t block[SHA256_BLOCK_LENGTH];

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = key[i] ^ mask;
    SHA256Init(state);
    SHA256Update(state, block, sizeof block);
}

static struct datum hmac_run(struct invocation *call)
{
    struct bytes message = call->args[0].string;
    struct bytes secret = call->args[1].string;
    uint8_t key[SHA256_BLOCK_LENGTH] = {0};
    uint8_t inner[SHA256_DIGEST_LENGTH];
    SHA2_CTX state;

    if (!work_spend(call->work, 4000 + 4 * (message.length + secret.length)))
        return NO_DATUM;
    if (secret.length > sizeof key) {
        SHA256Init(&state);
        SHA256Update(&state, (const uint8_t *)secret.data, secret.length);
        SHA256Final(key, &state);
    } else {
        memcpy(key, secret.data, secret.length);
    }
    hmac_begin(&state, key, 0x36);
    SHA256Update(&state, (const uint8_t *)message.data, message.length);
    SHA256Final(inner, &state);
    hmac_begin(&state, key, 0x5c);
    SHA256Update(&state, inner, sizeof inner);
    return datum_string(
        SHA256End(&state, arena_alloc(call->work->arena, SHA256_DIGEST_STRING_LENGTH, 1)));
}

const struct builtin builtins_for_encodings[] = {
    {"base64Decode", "s", decode_run, BASE64_STANDARD},
    {"base64Encode", "s", encode_run, BASE64_STANDARD},
    {"base64URLDecode", "s", decode_run, BASE64_URL},
    {"base64URLEncode", "s", encode_run, BASE64_URL},
    {"hmacSHA256Hex", "ss", hmac_run, 0},
    {"md5sum", "s", digest_run, MD5_SUM},
    {"sha256Hex", "s", digest_run, SHA256_SUM},
    {"sprig_b64dec", "s", decode_run, BASE64_STANDARD},
    {"sprig_b64enc", "s", encode_run, BASE64_STANDARD},
    {"sprig_sha1sum", "s", digest_run, SHA1_SUM},
    {"sprig_sha256sum", "s", digest_run, SHA256_SUM},
    {"sprig_sha512sum", "s", digest_run, SHA512_SUM},
    {0},
};
