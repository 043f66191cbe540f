#include "sched/base/unicode.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

static locale_t unicode;

static void unicode_load(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
}

/* Loaded only for text beyond ASCII. */
static locale_t unicode_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, unicode_load);
    return unicode;
}

uint32_t code_read(struct bytes text, size_t *at)
{
    uint32_t code = 0;
    size_t length = utf8_decode(text, *at, &code);

    *at += length > 0 ? length : 1;
    return length > 0 ? code : CODE_REPLACEMENT;
}

void utf8_append(struct text *out, unsigned long code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t n_more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    char encoded[4];

    for (size_t i = n_more; i > 0; i--, code >>= 6)
        encoded[i] = (char)(0x80 | (code & 0x3f));
    encoded[0] = (char)(leads[n_more] | code);
    text_append(out, encoded, n_more + 1);
}

bool code_is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

uint32_t code_lower(uint32_t code)
{
    return code < 0x80 ? (uint32_t)tolower((int)code) : towlower_l(code, unicode_tables());
}

uint32_t code_upper(uint32_t code)
{
    return code < 0x80 ? (uint32_t)toupper((int)code) : towupper_l(code, unicode_tables());
}

bool code_is_space(uint32_t code)
{
    if (code < 0x80)
        return isspace((int)code);
    return code == 0x85 || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
           code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

bool code_is(uint32_t code, const char *class)
{
    return iswctype_l(code, wctype_l(class, unicode_tables()), unicode_tables());
}
