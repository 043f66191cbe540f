/* sched/base/encoding.h: Base64, the escapes of URLs, and FNV, as Go has them. */
#pragma once

#include "sched/base/text.h"

enum base64_alphabet { BASE64_STANDARD, BASE64_URL };

void base64_append(struct text *out, struct bytes bytes, enum base64_alphabet alphabet);

/* Skips line ends. False for any other stray byte, and unless = pads it to a multiple of four. */
bool base64_decode(struct text *out, struct bytes encoded, enum base64_alphabet alphabet);

/* For a query: a space becomes +, and all but letters, digits and -_.~ become %XX. */
void url_query_append(struct text *out, struct bytes bytes);

uint32_t fnv1a_32(struct bytes bytes);
