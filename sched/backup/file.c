#include "sched/backup/file.h"

#include <errno.h>
#include <jansson.h>
#include <sha2.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/times.h"

/* How every backup begins, whatever its format. */
#define MAGIC_KEY "\"jobfs_backup\""
#define MAGIC "{" MAGIC_KEY ":"
#define MAGIC_WITHIN_BYTES 4096
#define INSTANT_MAX_MS INT64_C(253402300800000) /* The year 10000. */

/* ---- Writing ---- */

static int text_take(const char *data, size_t length, void *out)
{
    text_append(out, data, length);
    return 0;
}

/* Takes `object` over. False if it is NULL. */
static bool line_write(struct text *out, json_t *object)
{
    json_auto_t *owned = object;

    if (json_dump_callback(owned, text_take, out, JSON_COMPACT) < 0)
        return false;
    text_puts(out, "\n");
    return true;
}

int backup_file_format(const struct backup *backup, struct text *out, struct error *err)
{
    SCOPED_ARENA arena = {0};
    char digest[SHA256_DIGEST_STRING_LENGTH];

    line_write(out,
               json_pack("{si si ss ss sI sI}", "jobfs_backup", BACKUP_FORMAT, "store_format",
                         STORE_FORMAT, "release", JOBFS_VERSION, "taken_at",
                         instant_format(&arena, backup->taken_at_ms), "taken_at_ms",
                         (json_int_t)backup->taken_at_ms, "revision", (json_int_t)backup->age));
    for (size_t i = 0; i < backup->n_records; i++) {
        const struct store_record *record = &backup->records[i];

        if (!line_write(out, json_pack("{ss ss so}", "kind", record->kind, "key", record->key,
                                       "body", json_loads(record->body, JSON_ALLOW_NUL, NULL))))
            return error_set(err, EINVAL, "the record %s/%s cannot be written as JSON",
                             record->kind, printable(&arena, bytes_of(record->key), 128));
    }
    SHA256Data((const uint8_t *)out->data, out->length, digest);
    line_write(out, json_pack("{sb sI ss}", "end", true, "records", (json_int_t)backup->n_records,
                              "sha256", digest));
    return 0;
}

/* ---- Reading ---- */

static bool bytes_begin_with(struct bytes bytes, const char *start)
{
    return bytes.length >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}

bool backup_file_may_begin(struct bytes start)
{
    return start.length < MAGIC_WITHIN_BYTES || bytes_begin_with(bytes_trim(start), MAGIC);
}

/* Mail and editors change line ends and add blank lines. That loses nothing, so neither counts. */
static struct bytes *lines_split(struct arena *arena, struct bytes text, size_t *n_lines)
{
    struct bytes *lines = NULL;

    for (size_t at = 0, length = 0; at < text.length; at += length + 1) {
        const char *end = memchr(text.data + at, '\n', text.length - at);

        length = end ? (size_t)(end - text.data) - at : text.length - at;

        struct bytes line = bytes_trim((struct bytes){text.data + at, length});
        if (line.length > 0)
            *ARENA_PUSH(arena, lines, *n_lines) = line;
    }
    return lines;
}

static json_t *line_parse(struct bytes line)
{
    return json_loadb(line.data, line.length, JSON_ALLOW_NUL, NULL);
}

static int foreign_error(struct bytes text, struct error *err)
{
    const char *hint = "";

    if (bytes_trim(text).length == 0)
        return error_set(err, EINVAL, "is empty, so it is not a jobfs backup");
    if (memmem(text.data, MIN(text.length, MAGIC_WITHIN_BYTES), MAGIC_KEY, strlen(MAGIC_KEY)))
        return error_set(err, EBADMSG, "was altered: it no longer begins as a jobfs backup does");
    if (bytes_begin_with(text, "SQLite format"))
        hint = " but an SQLite database; `jobfs backup` makes one from a state folder";
    else if (bytes_begin_with(text, "\x1f\x8b"))
        hint = " but compressed; try `zcat FILE | jobfs restore -`";
    else if (bytes_begin_with(text, "\xff\xfe") || bytes_begin_with(text, "\xfe\xff"))
        hint = " but UTF-16 text; try `iconv -f utf-16 -t utf-8 FILE | jobfs restore -`";
    return error_set(err, EINVAL, "is not a jobfs backup%s", hint);
}

/* Comes first, since a newer format may end in another way. */
static int format_check(const json_t *head, const char *member, const char *name, int known,
                        struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(head, member));

    if (format <= known)
        return 0;
    return error_set(err, ENOTSUP,
                     "has %s %lld, newer than this release's %d; restore it with a newer jobfs",
                     name, format, known);
}

static int end_check(const struct bytes *lines, size_t n_lines, struct error *err)
{
    json_auto_t *end = line_parse(lines[n_lines - 1]);
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA2_CTX state;

    if (n_lines < 2 || !json_is_true(json_object_get(end, "end")))
        return error_set(err, EBADMSG, "is cut off or was altered: its last line is no end mark");
    SHA256Init(&state);
    for (size_t i = 0; i < n_lines - 1; i++) {
        SHA256Update(&state, (const uint8_t *)lines[i].data, lines[i].length);
        SHA256Update(&state, (const uint8_t *)"\n", 1);
    }
    if (!string_equal(SHA256End(&state, digest), json_string_value(json_object_get(end, "sha256"))))
        return error_set(err, EBADMSG, "is damaged or was altered: its checksum does not match");
    if (json_integer_value(json_object_get(end, "records")) != (json_int_t)n_lines - 2)
        return error_set(err, EBADMSG, "is damaged or was altered: its end mark has a wrong count");
    return 0;
}

static int head_read(json_t *head, struct backup *backup, struct error *err)
{
    json_int_t format = 0, store_format = 0, taken_at_ms = 0, age = 0;

    if (json_unpack(head, "{sI sI sI sI}", "jobfs_backup", &format, "store_format", &store_format,
                    "taken_at_ms", &taken_at_ms, "revision", &age) < 0 ||
        format < 1 || store_format < 1 || taken_at_ms < 1 || taken_at_ms > INSTANT_MAX_MS ||
        age < 0 || age > INSTANT_MAX_MS)
        return error_set(err, EBADMSG, "is damaged: its first line makes no sense");
    backup->taken_at_ms = taken_at_ms;
    backup->age = age;
    return 0;
}

static bool record_read(struct arena *arena, struct bytes line, struct store_record *record)
{
    json_auto_t *json = line_parse(line);
    SCOPED_TEXT text = {0};
    const char *kind = NULL;
    const char *key = NULL;
    json_t *body = NULL;

    if (json_unpack(json, "{ss ss so}", "kind", &kind, "key", &key, "body", &body) < 0 ||
        json_dump_callback(body, text_take, &text, JSON_COMPACT) < 0)
        return false;
    record->kind = arena_strdup(arena, kind);
    record->key = arena_strdup(arena, key);
    record->body = arena_strndup(arena, text.data, text.length);
    return true;
}

static int records_read(struct arena *arena, const struct bytes *lines, size_t n_lines,
                        struct backup *backup, struct error *err)
{
    struct store_record *records = arena_alloc(arena, n_lines, sizeof *records);

    backup->records = records;
    backup->n_records = n_lines - 2;
    for (size_t i = 0; i < backup->n_records; i++) {
        records[i].revision = (int64_t)i + 2;
        if (!record_read(arena, lines[i + 1], &records[i]))
            return error_set(err, EBADMSG, "is damaged: line %zu is no record", i + 2);
    }
    return 0;
}

int backup_file_parse(struct arena *arena, struct bytes text, struct backup *backup,
                      struct error *err)
{
    _Static_assert(STORE_FORMAT == 1, "the records of an older format must be migrated");
    size_t n_lines = 0;
    const struct bytes *lines = lines_split(arena, text, &n_lines);

    if (n_lines == 0 || !bytes_begin_with(lines[0], MAGIC))
        return foreign_error(text, err);

    json_auto_t *head = line_parse(lines[0]);
    int rc = format_check(head, "jobfs_backup", "format", BACKUP_FORMAT, err);
    rc = rc < 0 ? rc : format_check(head, "store_format", "store format", STORE_FORMAT, err);
    rc = rc < 0 ? rc : end_check(lines, n_lines, err);
    rc = rc < 0 ? rc : head_read(head, backup, err);
    return rc < 0 ? rc : records_read(arena, lines, n_lines, backup, err);
}
