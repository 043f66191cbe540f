#include "sched/node/common/protocol.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sched/base/arena.h"
#include "sched/base/encoding.h"
#include "sched/node/common/process.h"

#define SUM_KEY "\nsum "

struct field {
    const char *key;
    enum field_kind { FIELD_INT, FIELD_INT64, FIELD_WORD, FIELD_TEXT, FIELD_RARE_TEXT } kind;
    size_t offset;
    size_t size;
    const char *const *words; /* For an enum; ends in NULL. */
};

struct format {
    const char *title;
    const struct field *fields;
    size_t n_fields;
};

static const char *const reasons[] = {"none",       "final",     "restart", "halt",
                                      "terminated", "unhealthy", NULL};
static const char *const phases[] = {"starting", "running", "frozen", "stopping", "ended", NULL};
static const char *const outcomes[] = {"none",        "exited",    "stopped",  "killed",
                                       "unstartable", "unstarted", "lost",     "interrupted",
                                       "oom",         "vanished",  "no-space", NULL};

#define MEMBER(type, member) offsetof(struct type, member), sizeof((struct type *)NULL)->member

static const struct field wish_fields[] = {
    {"kill_signal", FIELD_INT, MEMBER(wish, kill_signal), NULL},
    {"kill_timeout_ms", FIELD_INT64, MEMBER(wish, kill_timeout_ms), NULL},
    {"log_max_files", FIELD_INT, MEMBER(wish, log_max_files), NULL},
    {"log_max_file_bytes", FIELD_INT64, MEMBER(wish, log_max_file_bytes), NULL},
    {"frozen_at_ms", FIELD_INT64, MEMBER(wish, frozen_at_ms), NULL},
    {"stop", FIELD_WORD, MEMBER(wish, stop), reasons},
    {"stop_delay_ms", FIELD_INT64, MEMBER(wish, stop_delay_ms), NULL},
    {"order", FIELD_INT64, MEMBER(wish, order), NULL},
    {"order_signal", FIELD_INT, MEMBER(wish, order_signal), NULL},
    {"nudge", FIELD_INT64, MEMBER(wish, nudge), NULL},
    {"nudge_signals", FIELD_INT64, MEMBER(wish, nudge_signals), NULL},
};

static const struct field status_fields[] = {
    {"phase", FIELD_WORD, MEMBER(attempt_status, phase), phases},
    {"boot_id", FIELD_TEXT, MEMBER(attempt_status, boot_id), NULL},
    {"mark", FIELD_INT64, MEMBER(attempt_status, mark), NULL},
    {"shim_pid", FIELD_INT, MEMBER(attempt_status, shim_pid), NULL},
    {"shim_start_ticks", FIELD_INT64, MEMBER(attempt_status, shim_start_ticks), NULL},
    {"pid", FIELD_INT, MEMBER(attempt_status, pid), NULL},
    {"pid_start_ticks", FIELD_INT64, MEMBER(attempt_status, pid_start_ticks), NULL},
    {"started_at_ms", FIELD_INT64, MEMBER(attempt_status, started_at_ms), NULL},
    {"frozen_at_ms", FIELD_INT64, MEMBER(attempt_status, frozen_at_ms), NULL},
    {"order", FIELD_INT64, MEMBER(attempt_status, order), NULL},
    {"stop", FIELD_WORD, MEMBER(attempt_status, stop), reasons},
    {"outcome", FIELD_WORD, MEMBER(attempt_status, outcome), outcomes},
    {"exit_code", FIELD_INT, MEMBER(attempt_status, exit_code), NULL},
    {"exit_signal", FIELD_INT, MEMBER(attempt_status, exit_signal), NULL},
    {"ended_at_ms", FIELD_INT64, MEMBER(attempt_status, ended_at_ms), NULL},
    {"note", FIELD_TEXT, MEMBER(attempt_status, note), NULL},
    {"ip", FIELD_RARE_TEXT, MEMBER(attempt_status, ip), NULL},
};

static const struct format wish_format = {"jobfs-wish ", wish_fields, COUNT_OF(wish_fields)};
static const struct format status_format = {"jobfs-status ", status_fields,
                                            COUNT_OF(status_fields)};

/* It exposes a record that was read while being replaced, or damaged by a power loss. */
static uint32_t checksum(const char *bytes, size_t length)
{
    return fnv1a_32((struct bytes){bytes, length});
}

__attribute__((format(printf, 3, 4))) static void
message_printf(struct message *message, size_t *length, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    *length +=
        (size_t)vsnprintf(message->bytes + *length, MESSAGE_BYTES - *length, format, arguments);
    va_end(arguments);
    assert(*length < MESSAGE_BYTES);
}

static void field_encode(struct message *message, size_t *length, const struct field *field,
                         const void *value)
{
    if (field->kind == FIELD_RARE_TEXT && !*(const char *)value)
        return;
    message_printf(message, length, "\n%s ", field->key);
    switch (field->kind) {
    case FIELD_INT:
        message_printf(message, length, "%d", *(const int *)value);
        break;
    case FIELD_INT64:
        message_printf(message, length, "%" PRId64, *(const int64_t *)value);
        break;
    case FIELD_WORD:
        message_printf(message, length, "%s", field->words[*(const int *)value]);
        break;
    case FIELD_TEXT:
    case FIELD_RARE_TEXT:
        message_printf(message, length, "%.*s", (int)strcspn(value, "\n"), (const char *)value);
        break;
    }
}

static struct message message_encode(const struct format *format, const void *record)
{
    struct message message;
    size_t length = 0;

    message_printf(&message, &length, "%s%d", format->title, PROTOCOL_VERSION);
    for (size_t i = 0; i < format->n_fields; i++)
        field_encode(&message, &length, &format->fields[i],
                     (const char *)record + format->fields[i].offset);
    message_printf(&message, &length, SUM_KEY "%" PRIu32, checksum(message.bytes, length));
    memset(message.bytes + length, '\n', MESSAGE_BYTES - length);
    return message;
}

static void field_decode(const struct field *field, const char *text, void *value)
{
    switch (field->kind) {
    case FIELD_INT:
        *(int *)value = (int)strtol(text, NULL, 10);
        break;
    case FIELD_INT64:
        *(int64_t *)value = strtoll(text, NULL, 10);
        break;
    case FIELD_WORD:
        for (int i = 0; field->words[i]; i++)
            if (strcmp(text, field->words[i]) == 0)
                *(int *)value = i;
        break;
    case FIELD_TEXT:
    case FIELD_RARE_TEXT:
        snprintf(value, field->size, "%s", text);
        break;
    }
}

static void line_decode(const struct format *format, char *line, void *record)
{
    const char *key = strsep(&line, " ");

    for (size_t i = 0; line && i < format->n_fields; i++)
        if (strcmp(key, format->fields[i].key) == 0)
            field_decode(&format->fields[i], line, (char *)record + format->fields[i].offset);
}

static bool message_decode(const struct format *format, const char *bytes, size_t length,
                           void *record, size_t record_size)
{
    if (length > MESSAGE_MAX_BYTES)
        return false;

    SCOPED_ARENA arena = {0};
    char *text = arena_strndup(&arena, bytes, length);
    char *sum = strstr(text, SUM_KEY);
    if (!sum || strncmp(text, format->title, strlen(format->title)) != 0 ||
        strtoul(sum + strlen(SUM_KEY), NULL, 10) != checksum(text, (size_t)(sum - text)))
        return false;

    *sum = '\0';
    memset(record, 0, record_size);
    while (text)
        line_decode(format, strsep(&text, "\n"), record);
    return true;
}

bool wish_equal(const struct wish *a, const struct wish *b)
{
    for (const struct field *at = wish_fields; at < wish_fields + COUNT_OF(wish_fields); at++)
        if (memcmp((const char *)a + at->offset, (const char *)b + at->offset, at->size) != 0)
            return false;
    return true;
}

struct message wish_encode(const struct wish *wish)
{
    return message_encode(&wish_format, wish);
}

/* An address takes its room from the note, which is long only if there was no start. */
struct message status_encode(const struct attempt_status *status)
{
    struct attempt_status fitted = *status;

    if (*fitted.ip)
        fitted.note[NOTE_BYTES - IP_BYTES - strlen("\nip ")] = '\0';
    return message_encode(&status_format, &fitted);
}

bool wish_decode(const char *bytes, size_t length, struct wish *wish)
{
    return message_decode(&wish_format, bytes, length, wish, sizeof *wish);
}

bool status_decode(const char *bytes, size_t length, struct attempt_status *status)
{
    return message_decode(&status_format, bytes, length, status, sizeof *status);
}

int message_send(int connection, const struct message *message)
{
    return send(connection, message->bytes, MESSAGE_BYTES, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno
                                                                                            : 0;
}

int status_store(int fd, const struct attempt_status *status)
{
    struct message message = status_encode(status);
    ssize_t written = pwrite(fd, message.bytes, MESSAGE_BYTES, 0);

    if (written < 0)
        return -errno;
    return written == MESSAGE_BYTES ? 0 : -ENOSPC;
}

int status_load(int fd, struct attempt_status *status)
{
    char bytes[MESSAGE_MAX_BYTES];
    ssize_t length = pread(fd, bytes, sizeof bytes, 0);

    if (length <= 0)
        return length == 0 ? -ENODATA : -errno;
    return status_decode(bytes, (size_t)length, status) ? 0 : -EBADMSG;
}

bool status_has_shim(const struct attempt_status *status)
{
    struct process shim;

    return status->phase != PHASE_ENDED && strcmp(status->boot_id, host_boot_id()) == 0 &&
           process_read(status->shim_pid, &shim) && shim.start_ticks == status->shim_start_ticks &&
           !shim.is_exiting;
}

void status_end(struct attempt_status *status, enum attempt_outcome outcome)
{
    if (status->outcome == OUTCOME_NONE)
        status->outcome = outcome;
    status->phase = PHASE_ENDED;
    status->ended_at_ms = host_wall_ms();
}

struct attempt_status status_unstarted(enum attempt_outcome outcome, const char *note)
{
    struct attempt_status status = {0};

    snprintf(status.note, sizeof status.note, "%s", note);
    status_end(&status, outcome);
    return status;
}

bool error_is_lack_of_space(int code)
{
    return code == ENOSPC || code == EDQUOT;
}

enum attempt_outcome outcome_of_start_error(int code)
{
    static const int passing[] = {EAGAIN, EIO, EMFILE, ENFILE, ENOMEM, ETXTBSY};

    if (error_is_lack_of_space(code))
        return OUTCOME_NO_SPACE;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (code == passing[i])
            return OUTCOME_UNSTARTED;
    return OUTCOME_UNSTARTABLE;
}
