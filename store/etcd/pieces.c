#include "store/etcd/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "store/etcd/layout.h"

static struct pieced_body *body_find(const struct pieces *pieces, const char *name, size_t length)
{
    struct pieced_body *body = NULL;

    HASH_FIND(hh, pieces->bodies, name, length, body);
    return body;
}

static struct pieced_body *body_add(struct pieces *pieces, const char *name, size_t length)
{
    struct pieced_body *body = heap_alloc(1, sizeof *body);
    char *rest = NULL;

    body->name = memcpy(heap_alloc(length + 1, 1), name, length);
    body->lease = (int64_t)strtoull(body->name, &rest, 16);
    body->sequence = *rest ? strtoull(rest + 1, NULL, 16) : 0;
    HASH_ADD_KEYPTR(hh, pieces->bodies, body->name, length, body);
    return body;
}

static void body_free(struct pieced_body *body)
{
    text_release(&body->text);
    free(body->name);
    free(body);
}

void pieces_note(struct pieces *pieces, const char *path, const struct kv *kv)
{
    size_t length = strcspn(path, "/");
    struct pieced_body *body = body_find(pieces, path, length);

    if (!path[length])
        return;
    if (!kv->value) {
        if (body) {
            HASH_DEL(pieces->bodies, body);
            body_free(body);
        }
        return;
    }
    if (!body)
        body = body_add(pieces, path, length);
    /* They come in order, but one may come twice. */
    if (!body->is_claimed && strtoull(path + length + 1, NULL, 16) == body->text.length)
        text_append(&body->text, kv->value, kv->length);
}

const char *pieces_claim(struct pieces *pieces, struct arena *arena, const char *reference,
                         const char **name)
{
    size_t length = strcspn(reference + 1, " ");
    struct pieced_body *body = body_find(pieces, reference + 1, length);

    if (!body || body->is_claimed ||
        strtoull(reference + 1 + length, NULL, 16) != body->text.length)
        return NULL;

    const char *whole = arena_strndup(arena, text_string(&body->text), body->text.length);
    text_release(&body->text);
    body->is_claimed = true;
    *name = body->name;
    return whole;
}

void pieces_disclaim(struct pieces *pieces, const char *name)
{
    struct pieced_body *body = body_find(pieces, name, strlen(name));

    if (body)
        body->is_claimed = false;
}

void pieces_release(struct pieces *pieces)
{
    struct pieced_body *body = pieces->bodies;

    HASH_CLEAR(hh, pieces->bodies);
    for (struct pieced_body *next = NULL; body; body = next) {
        next = body->hh.next;
        body_free(body);
    }
}
