/* sched/base/encoding.h: Base64, the escapes of URLs and of JSON, and FNV, as Go has them. */
#pragma once

#include "sched/base/text.h"

enum base64_alphabet { BASE64_STANDARD, BASE64_URL };

void base64_append(struct text *out, struct bytes bytes, enum base64_alphabet alphabet);

/* Skips line ends. False for any other stray byte, and unless = pads it to a multiple of four. */
bool base64_decode(struct text *out, struct bytes encoded, enum base64_alphabet alphabet);

/* For a query: a space becomes +, and all but letters, digits and -_.~ become %XX. */
void url_query_append(struct text *out, struct bytes bytes);

/* The length of the escape whose backslash is at `at`, or 0 if JSON has none such. A pair of
 * surrogates is one escape. `*code` may be 0, or half a pair. */
size_t json_escape_read(struct bytes text, size_t at, uint32_t *code);
/* False, with nothing appended, for a character that stands for itself in a string. */
bool json_escape_append(struct text *out, uint32_t code, bool escapes_html);

uint32_t fnv1a_32(struct bytes bytes);
