#include "fs/remote/server/question.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fs/remote/protocol.h"
#include "sched/base/random.h"
#include "sched/node/common/layout.h"

#define DIGITS_MAX 18
#define ROTATION_RETRIES 8

/* NULL if it is absent. One that holds a zero byte reads as empty, which nothing may be. */
static const char *argument(struct MHD_Connection *connection, const char *key)
{
    const char *value = NULL;
    size_t length = 0;

    if (MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, key, strlen(key), &value,
                                      &length) != MHD_YES)
        return NULL;
    return value && strlen(value) == length ? value : "";
}

/* Leaves `number` as it is if the argument is absent. */
static int number_parse(struct MHD_Connection *connection, const char *key, int64_t max,
                        int64_t *number, struct error *err)
{
    const char *value = argument(connection, key);

    if (!value)
        return 0;

    size_t length = strspn(value, "0123456789");

    if (length == 0 || length > DIGITS_MAX || value[length] != '\0' ||
        strtoll(value, NULL, 10) > max)
        return error_set(err, EINVAL, "%s must be a number from 0 to %" PRId64, key, max);
    *number = strtoll(value, NULL, 10);
    return 0;
}

static bool is_alloc_id(const char *id)
{
    return id && strlen(id) == UUID_LENGTH && strspn(id, "0123456789abcdef-") == UUID_LENGTH;
}

static int name_parse(struct MHD_Connection *connection, struct log_name *log, struct error *err)
{
    const char *stream = argument(connection, "stream");

    log->alloc_id = argument(connection, "alloc");
    log->task = argument(connection, "task");
    log->stream = string_equal(stream, "stdout") ? LOG_STDOUT : LOG_STDERR;
    if (!is_alloc_id(log->alloc_id))
        return error_set(err, EINVAL, "alloc must be a whole id");
    if (!log->task || !layout_fits_task(log->task) || strlen(log->task) > NAME_MAX)
        return error_set(err, EINVAL, "task must be the name of a task");
    if (log->stream == LOG_STDERR && !string_equal(stream, "stderr"))
        return error_set(err, EINVAL, "stream must be stdout or stderr");
    return 0;
}

int question_parse(struct MHD_Connection *connection, struct question *question, struct error *err)
{
    const int64_t offset_max = INT64_MAX / 2;

    *question = (struct question){.node = argument(connection, "node"), .after = -1};

    int rc = name_parse(connection, &question->log, err);

    rc = rc < 0 ? rc : number_parse(connection, "offset", offset_max, &question->offset, err);
    rc = rc < 0 ? rc : number_parse(connection, "size", LOG_FETCH_MAX_BYTES, &question->size, err);
    rc = rc < 0 ? rc : number_parse(connection, "after", offset_max, &question->after, err);
    if (rc < 0)
        return rc;
    return number_parse(connection, "lines", LOG_FETCH_MAX_LINES, &question->n_lines, err);
}

static int body_fill(struct text *body, struct log_extent extent, int64_t offset,
                     struct bytes bytes)
{
    text_printf(body, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", extent.begin, extent.end,
                MAX(extent.mtime_ns, 0), offset);
    text_append(body, bytes.data, bytes.length);
    return 0;
}

int question_answer(const struct question *question, struct text *body, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const struct log_name *log = &question->log;
    ssize_t length = -ERANGE;

    if (question->n_lines > 0)
        return body_fill(body, log_extent(log), 0,
                         log_last_lines(&arena, log, (size_t)question->n_lines));

    for (int i = 0; i < ROTATION_RETRIES && length == -ERANGE; i++) {
        struct log_extent extent = log_extent(log);
        int64_t offset = MAX(question->offset, extent.begin);
        /* No byte may lie beyond the end that is told with it. */
        size_t size = (size_t)MAX(MIN(question->size, extent.end - offset), 0);
        char *buffer = arena_alloc(&arena, size + 1, 1);

        length = size > 0 ? log_read(log, offset, buffer, size) : 0;
        if (length >= 0)
            return body_fill(body, extent, offset, (struct bytes){buffer, (size_t)length});
    }
    return error_set(err, EIO, "the log cannot be read: %s",
                     length == -ERANGE ? "it is rotated too fast" : strerror((int)-length));
}
