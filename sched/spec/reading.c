#include "sched/spec/reading.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "sched/spec/schema.h"

size_t text_skip_blanks(struct bytes text, size_t at)
{
    while (at < text.length && (isspace((unsigned char)text.data[at]) ||
                                (at < 3 && text.data[at] == BYTE_ORDER_MARK[at])))
        at++;
    return at;
}

/* In UTF-16 a NUL follows the brace, and the reader of HCL says what that means. */
bool text_is_json(struct bytes text, size_t from)
{
    size_t at = text_skip_blanks(text, from);

    return at < text.length && text.data[at] == '{' && (at + 1 == text.length || text.data[at + 1]);
}

/* Such a text is one long line, and often one long comment. */
static const char *bare_returns_fault(struct bytes text)
{
    if (text.length > 0 && memchr(text.data, '\r', text.length - 1) &&
        !memchr(text.data, '\n', text.length))
        return "the lines of this file end in CR alone; save it with LF or CRLF";
    return NULL;
}

/* For a text that is not HCL at all, a better message than its first syntax error; else NULL. */
static const char *foreign_format(struct bytes text, const struct hcl_file *file)
{
    struct bytes rest = {text.data + file->fault_at, text.length - file->fault_at};
    struct hcl_span begun = file->progress.begun;
    bool at_start = file->progress.n_items == 0 && begun.at == begun.end;

    if (bytes_start_with(text, bytes_of("\xff\xfe")) ||
        bytes_start_with(text, bytes_of("\xfe\xff")) ||
        (text.length >= 4 && !text.data[0] != !text.data[1] && !text.data[0] == !text.data[2] &&
         !text.data[1] == !text.data[3]))
        return "this file is UTF-16; save it as UTF-8";
    if (memchr(text.data, '\0', text.length) && at_start)
        return "this is binary data, not text";
    if (at_start &&
        (bytes_start_with(rest, bytes_of("{")) || bytes_start_with(rest, bytes_of("["))))
        return "this looks like JSON, which must be one object, with nothing before it";
    if (bytes_start_with(rest, bytes_of("```")))
        return "this is a fence from Markdown; keep only what stands between the fences";
    if ((at_start && bytes_start_with(rest, bytes_of("-"))) ||
        (begun.end == file->fault_at && bytes_start_with(rest, bytes_of(":"))))
        return "this looks like YAML; write HCL, as in NAME = VALUE, or JSON";
    return bare_returns_fault(text);
}

const char *syntax_fault(struct bytes text, const struct hcl_file *file)
{
    const char *format =
        file->progress.state == HCL_BROKEN ? foreign_format(text, file) : bare_returns_fault(text);

    return format ? format : file->fault;
}

bool begun_is_hopeful(struct bytes text, const struct hcl_progress *progress)
{
    struct bytes word = hcl_span_bytes(text, progress->begun);

    for (size_t i = 0; i < file_block.n_fields; i++) {
        const char *name = file_block.fields[i].name;

        if (word.length <= strlen(name) && memcmp(word.data, name, word.length) == 0)
            return true;
    }
    return false;
}

bool syntax_judge(struct faults *faults, struct bytes text, const struct hcl_file *file,
                  bool has_job)
{
    if (file->progress.state == HCL_BROKEN) {
        const char *format = foreign_format(text, file);

        faults_add(faults, file->fault_at, NULL, "%s", format ? format : file->fault);
        return true;
    }
    if (!begun_is_hopeful(text, &file->progress)) {
        faults_add(faults, file->progress.begun.at, NULL, "this is no job: " JOB_FILE_HINT);
        return true;
    }
    if (file->progress.state == HCL_CUT_OFF)
        faults_add(faults, file->fault_at, NULL, "%s", file->fault);
    else if (!has_job && bare_returns_fault(text))
        faults_add(faults, 0, NULL, "%s", bare_returns_fault(text));
    else if (!has_job && faults->n_items == 0)
        faults_add(faults, 0, NULL, "there is no job here: " JOB_FILE_HINT);
    return false;
}

bool fault_is_mendable(const struct fault *fault)
{
    return fault->code == ENOENT; /* A declaration may still follow. */
}

static int fault_errno(const struct fault *fault)
{
    return fault_is_mendable(fault) ? EINVAL : fault->code;
}

/* Columns count characters. The faults are in order, so one pass finds all their lines. */
struct spec_result result_of_faults(struct arena *arena, struct bytes text,
                                    const struct faults *faults, enum spec_verdict verdict)
{
    struct spec_fault *items = arena_alloc(arena, faults->n_items + 1, sizeof *items);
    struct spec_result result = {verdict, .faults = items, .code = fault_errno(faults->items)};
    struct spec_fault place = {.line = 1, .column = 1};
    size_t at = bytes_start_with(text, bytes_of(BYTE_ORDER_MARK)) ? 3 : 0;

    for (size_t i = 0; i < faults->n_items; i++) {
        for (; at < faults->items[i].at; at++) {
            place.line += text.data[at] == '\n';
            place.column =
                text.data[at] == '\n' ? 1 : place.column + ((text.data[at] & 0xc0) != 0x80);
        }
        place.message = arena_strdup(arena, faults->items[i].message);
        place.value = arena_strdup(arena, faults->items[i].value);
        items[result.n_faults++] = place;
        if (fault_errno(&faults->items[i]) != result.code)
            result.code = EINVAL;
    }
    if (faults->has_more)
        items[result.n_faults++] =
            (struct spec_fault){place.line, place.column, "there are more faults than these", NULL};
    return result;
}
