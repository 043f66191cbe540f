#include "sched/spec/spec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sched/spec/build.h"
#include "sched/spec/decode.h"
#include "sched/spec/validate.h"

#define JOB_FILE_HINT "a job file holds one job \"NAME\" { ... }"

static bool text_starts_with(struct bytes text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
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

    if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff") ||
        (text.length >= 4 && !text.data[0] != !text.data[1] && !text.data[0] == !text.data[2] &&
         !text.data[1] == !text.data[3]))
        return "this file is UTF-16; save it as UTF-8";
    if (memchr(text.data, '\0', text.length) && at_start)
        return "this is binary data, not text";
    if (at_start && (text_starts_with(rest, "{") || text_starts_with(rest, "[")))
        return "this looks like JSON, which is not supported by jobfs; write the job in HCL";
    if ((at_start && text_starts_with(rest, "-")) ||
        (begun.end == file->fault_at && text_starts_with(rest, ":")))
        return "this looks like YAML, but " JOB_FILE_HINT " in HCL";
    return bare_returns_fault(text);
}

/* Whether the unfinished item at the top level could still turn out to be one of a job file. */
static bool begun_is_hopeful(struct bytes text, const struct hcl_progress *progress)
{
    struct bytes word = hcl_span_bytes(text, progress->begun);

    for (size_t i = 0; i < file_block.n_fields; i++) {
        const char *name = file_block.fields[i].name;

        if (word.length <= strlen(name) && memcmp(word.data, name, word.length) == 0)
            return true;
    }
    return false;
}

/* Columns count characters. The faults are in order, so one pass finds all their lines. */
static struct spec_result result_of_faults(struct arena *arena, struct bytes text,
                                           const struct faults *faults, enum spec_verdict verdict)
{
    struct spec_fault *items = arena_alloc(arena, faults->n_items + 1, sizeof *items);
    struct spec_result result = {verdict, .faults = items, .code = faults->items[0].code};
    struct spec_fault place = {.line = 1, .column = 1};
    size_t at = text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;

    for (size_t i = 0; i < faults->n_items; i++) {
        for (; at < faults->items[i].at; at++) {
            place.line += text.data[at] == '\n';
            place.column =
                text.data[at] == '\n' ? 1 : place.column + ((text.data[at] & 0xc0) != 0x80);
        }
        place.message = arena_strdup(arena, faults->items[i].message);
        place.value = arena_strdup(arena, faults->items[i].value);
        items[result.n_faults++] = place;
        if (faults->items[i].code != result.code)
            result.code = EINVAL;
    }
    if (faults->has_more)
        items[result.n_faults++] =
            (struct spec_fault){place.line, place.column, "there are more faults than these", NULL};
    return result;
}

/* Adds the faults of the text's syntax. True if no more text could mend them. */
static bool syntax_judge(struct faults *faults, struct bytes text, const struct hcl_file *file)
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
    else if (file->progress.n_items == 0 && bare_returns_fault(text))
        faults_add(faults, 0, NULL, "%s", bare_returns_fault(text));
    else if (file->progress.n_items == 0)
        faults_add(faults, 0, NULL, "there is no job here: " JOB_FILE_HINT);
    return false;
}

static struct spec_result result_too_big(struct arena *arena)
{
    struct spec_fault fault = {1, 1, "a job file has at most 1 MiB", NULL};

    return (struct spec_result){SPEC_INVALID, NULL, arena_copy(arena, &fault, 1, sizeof fault), 1,
                                EFBIG};
}

struct spec_result spec_parse(struct arena *arena, struct bytes text, const char *job_name)
{
    if (text.length > SPEC_MAX_BYTES)
        return result_too_big(arena);

    SCOPED_ARENA scratch = {0};
    SCOPED_JSON *places = json_object();
    struct faults faults = {.arena = &scratch};
    struct source source = {{&scratch, text, &faults}, places};
    struct hcl_file file = hcl_parse(&scratch, text);
    SCOPED_JSON *json = file_decode(&source, &file.root);

    if (view_exists(view_of_job(json)))
        job_validate(&source, view_of_job(json), job_name);

    /* A fault in an item that has closed is final, whatever follows it. */
    bool is_final = faults.n_found > 0;
    is_final |= syntax_judge(&faults, text, &file);
    if (faults.n_found > 0)
        return result_of_faults(arena, text, &faults, is_final ? SPEC_INVALID : SPEC_INCOMPLETE);
    return (struct spec_result){SPEC_VALID, .spec = job_build(arena, json)};
}

void spec_faults_print(struct text *out, const char *file, const struct spec_result *result)
{
    for (size_t i = 0; i < result->n_faults; i++) {
        const struct spec_fault *fault = &result->faults[i];

        text_printf(out, "%s:%d:%d: %s", file, fault->line, fault->column, fault->message);
        if (fault->value)
            text_printf(out, " (found \"%s\")", fault->value);
        text_puts(out, "\n");
    }
}

struct spec_scanner {
    struct hcl_parser *parser;
    /* What the caller has been told of. Each happens a bounded number of times. */
    size_t n_items;
    bool was_whole;
    bool was_hopeless;
};

struct spec_scanner *spec_scanner_new(void)
{
    struct spec_scanner *scanner = heap_alloc(1, sizeof *scanner);

    scanner->parser = hcl_parser_new();
    return scanner;
}

void spec_scanner_free(struct spec_scanner *scanner)
{
    if (scanner)
        hcl_parser_free(scanner->parser);
    free(scanner);
}

bool spec_scanner_advance(struct spec_scanner *scanner, struct bytes text)
{
    if (text.length > SPEC_MAX_BYTES)
        return true;
    if (scanner->was_hopeless)
        return false;

    struct hcl_progress progress = hcl_parser_advance(scanner->parser, text);
    bool has_new_item = progress.n_items > scanner->n_items;
    bool became_whole = progress.n_items > 0 && progress.state == HCL_WHOLE && !scanner->was_whole;

    scanner->n_items = progress.n_items;
    scanner->was_whole |= became_whole;
    scanner->was_hopeless = progress.state == HCL_BROKEN || !begun_is_hopeful(text, &progress) ||
                            progress.n_items > 1; /* Whatever stands beside the job is a fault. */
    return has_new_item || became_whole || scanner->was_hopeless;
}
