/* A listing is one field, which holds fields; a field is a length and that many bytes. */
#include "fs/watch/listing.h"

#include <string.h>

/* The programs may have been replaced under a running daemon. */
#define GREETING "listing 2"

struct reader {
    struct arena *arena;
    struct bytes rest;
    bool is_short;
};

static void put(struct text *out, struct bytes field)
{
    text_append(out, (const char *)&field.length, sizeof field.length);
    text_append(out, field.data, field.length);
}

void listing_encode(const struct listing *listing, struct text *out)
{
    SCOPED_TEXT body = {0};

    put(&body, bytes_of(GREETING));
    put(&body, bytes_of(listing->fault));
    put(&body, bytes_of(listing->warning ? listing->warning : ""));
    put(&body, (struct bytes){(const char *)&listing->identity, sizeof listing->identity});
    for (size_t i = 0; i < listing->n_files; i++) {
        const struct listed_file *file = &listing->files[i];

        put(&body, bytes_of(file->name));
        put(&body, bytes_of(file->fault));
        put(&body, file->text);
        put(&body, bytes_of(file->digest));
        put(&body, bytes_of(file->owner));
        put(&body, (struct bytes){(const char *)&file->facts, sizeof file->facts});
    }
    put(out, text_bytes(&body));
}

static struct bytes take(struct reader *reader)
{
    struct bytes rest = reader->rest;
    size_t length = SIZE_MAX;

    if (rest.length >= sizeof length)
        memcpy(&length, rest.data, sizeof length);
    if (rest.length < sizeof length || length > rest.length - sizeof length) {
        reader->is_short = true;
        return bytes_of("");
    }
    reader->rest.data += sizeof length + length;
    reader->rest.length -= sizeof length + length;
    return (struct bytes){rest.data + sizeof length, length};
}

static struct bytes take_copy(struct reader *reader)
{
    struct bytes field = take(reader);

    return (struct bytes){arena_strndup(reader->arena, field.data, field.length), field.length};
}

static void take_exactly(struct reader *reader, void *value, size_t size)
{
    struct bytes field = take(reader);

    if (field.length == size)
        memcpy(value, field.data, size);
    else
        reader->is_short = true;
}

static void take_file(struct reader *reader, struct listed_file *file)
{
    file->name = take_copy(reader).data;
    file->fault = take_copy(reader).data;
    file->text = take_copy(reader);
    file->digest = take_copy(reader).data;
    file->owner = take_copy(reader).data;
    take_exactly(reader, &file->facts, sizeof file->facts);
}

ssize_t listing_decode(struct arena *arena, struct bytes bytes, struct listing *listing)
{
    struct reader outer = {.rest = bytes};
    struct reader reader = {.arena = arena, .rest = take(&outer)};

    if (outer.is_short)
        return 0;
    if (!bytes_equal(take(&reader), bytes_of(GREETING)))
        return -1;
    *listing = (struct listing){.fault = take_copy(&reader).data};
    listing->warning = take_copy(&reader).data;
    take_exactly(&reader, &listing->identity, sizeof listing->identity);
    while (reader.rest.length > 0 && !reader.is_short)
        take_file(&reader, ARENA_PUSH(arena, listing->files, listing->n_files));
    return reader.is_short ? -1 : (ssize_t)(bytes.length - outer.rest.length);
}
