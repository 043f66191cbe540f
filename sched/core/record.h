/* sched/core/record.h: copies records, and turns them into the store's JSON and back. */
#pragma once

#include "sched/base/error.h"
#include "sched/core/principal.h"
#include "sched/core/records.h"

const char *record_kind_name(enum record_kind kind);
bool record_kind_parse(const char *name, enum record_kind *kind);

/* A deep copy in one block. Release it with free(). */
void *record_clone(enum record_kind kind, const void *record);

/* Whether they would be stored alike. */
bool record_equal(enum record_kind kind, const void *a, const void *b);

/* Bytes that are not UTF-8 become {"hex": "..."}. */
const char *record_encode(struct arena *arena, enum record_kind kind, const void *record);

/* The struct of that kind, in `arena`. Fails with EINVAL on a body that no release wrote. */
int record_decode(struct arena *arena, enum record_kind kind, const char *body, void **record,
                  struct error *err);

/* The same two for a store that hosts share, where each uid and gid has its name beside it. With a
 * NULL translator they are the two above. In a body without names, the owner's uid stands for the
 * user that `owner` names, and every other number for nobody with a name. */
const char *record_encode_named(struct arena *arena, enum record_kind kind, const void *record,
                                struct translator *translator);
int record_decode_named(struct arena *arena, enum record_kind kind, const char *body,
                        struct translator *translator, void **record, struct error *err);

/* Turns `err`, from decoding or applying a record, into "its record KIND/KEY cannot be read: ...".
 */
int record_blame(const char *kind, const char *key, struct error *err);

/* Whether record_encode_named() has put a name into it. */
bool record_body_has_names(const char *body);
