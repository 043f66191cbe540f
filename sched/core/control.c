#include "sched/core/control.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/spec/job.h"

#define QUOTE_MAX_BYTES 40

/* Fails with the position of `at`, which points into `text`. */
static int fault_at(struct error *err, int code, struct bytes text, const char *at,
                    const char *message)
{
    int line = 1;
    int column = 1;

    for (size_t i = 0; i < text.length && text.data + i < at; i++) {
        column = text.data[i] == '\n' ? 1 : column + 1;
        line += text.data[i] == '\n';
    }
    return error_set(err, code, "%d:%d: %s", line, column, message);
}

static size_t digits_length(struct bytes bytes)
{
    size_t length = 0;

    while (length < bytes.length && isdigit((unsigned char)bytes.data[length]))
        length++;
    return length;
}

bool number_parse(struct bytes digits, int *number)
{
    *number = 0;
    if (digits.length == 0 || digits_length(digits) < digits.length)
        return false;
    for (size_t i = 0; i < digits.length; i++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits.data[i] - '0', number))
            return false;
    return true;
}

int count_parse(struct bytes text, int *count, struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct bytes value = bytes_trim(text);
    const char *quoted = printable(&arena, value, QUOTE_MAX_BYTES);

    if (value.length == 0)
        return error_set(err, EINVAL, "1:1: there is no number; write one, such as 3");
    if (memchr(value.data, '\0', value.length))
        return error_set(err, EINVAL,
                         "1:1: the text has zero bytes, as UTF-16 does; write plain digits");
    if (digits_length(value) < value.length)
        return fault_at(err, EINVAL, text, value.data + digits_length(value),
                        arena_printf(&arena,
                                     "\"%s\" is not a count; write one whole number in digits "
                                     "alone, such as 3",
                                     quoted));
    if (!number_parse(value, count) || *count > JOB_COUNT_MAX)
        return fault_at(err, ERANGE, text, value.data,
                        arena_printf(&arena, "%s is above the limit of %d", quoted, JOB_COUNT_MAX));
    return 0;
}

int drain_parse(struct bytes text, int64_t *deadline_ms, struct error *err)
{
    static const char prefix[] = "deadline=";
    SCOPED_ARENA arena = {0};
    struct bytes value = bytes_trim(text);
    const char *setting = printable(&arena, value, QUOTE_MAX_BYTES);
    int64_t deadline_ns = 0;

    *deadline_ms = -1;
    if (value.length == 0)
        return 0;
    if (strncmp(setting, prefix, strlen(prefix)) != 0 ||
        !duration_parse(setting + strlen(prefix), &deadline_ns) || deadline_ns < 0)
        return fault_at(err, EINVAL, text, value.data,
                        arena_printf(&arena,
                                     "\"%s\" is not a setting; leave the file empty, or write "
                                     "deadline=DURATION, such as deadline=1h",
                                     setting));
    *deadline_ms = deadline_ns / NS_PER_MS;
    return 0;
}

struct words words_split(struct arena *arena, struct bytes line)
{
    struct words words = {0};

    for (line = bytes_trim(line); line.length > 0; line = bytes_trim(line)) {
        size_t length = 1;

        while (length < line.length && line.data[length] != ' ' && line.data[length] != '\t')
            length++;
        *ARENA_PUSH(arena, words.items, words.count) =
            printable(arena, (struct bytes){line.data, length}, NAME_MAX_BYTES);
        line = (struct bytes){line.data + length, line.length - length};
    }
    return words;
}
