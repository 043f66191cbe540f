/* Any bytes as a job file, in HCL or JSON, and as a file of variables. However a text arrives, is
 * saved, printed or stored, it must mean the same. */
#include "sched/spec/spec.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "sched/spec/diff.h"
#include "tests/fuzz/fuzz.h"

static bool text_has(struct bytes text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

static void faults_check(const struct spec_result *result)
{
    SCOPED_TEXT lines = {0};
    size_t n_lines = 0;

    spec_faults_print(&lines, "spec", result);
    for (size_t i = 0; i < lines.length; i++)
        n_lines += lines.data[i] == '\n';
    REQUIRE((result->verdict == SPEC_VALID) == (result->n_faults == 0));
    REQUIRE(n_lines == result->n_faults);
    REQUIRE(bytes_are_utf8(text_bytes(&lines)));
}

/* Another spelling may cost a little more of the budget. */
static void same_job_check(struct bytes text, const struct job_spec *spec)
{
    SCOPED_ARENA arena = {0};
    struct spec_result result = spec_parse(&arena, text, NULL);

    REQUIRE(result.spec ? strcmp(result.spec->json, spec->json) == 0 : result.code == EFBIG);
}

static void stored_check(struct arena *arena, const struct job_spec *spec)
{
    const struct job_spec *loaded = NULL;
    SCOPED_TEXT diff = {0};
    struct error err;

    REQUIRE(spec_load(arena, spec->json, &loaded, &err) == 0);
    REQUIRE(strcmp(loaded->json, spec->json) == 0);
    for (size_t i = 0; i < spec->n_groups; i++)
        REQUIRE(strcmp(loaded->groups[i].fingerprint, spec->groups[i].fingerprint) == 0);
    spec_diff(&diff, NULL, spec);
}

static void windows_check(struct bytes text, const struct job_spec *spec)
{
    SCOPED_TEXT saved = {0};

    if (text_has(text, "\r") || text_has(text, "\xef\xbb\xbf"))
        return;
    text_puts(&saved, "\xef\xbb\xbf");
    for (size_t i = 0; i < text.length; i++) {
        text_puts(&saved, text.data[i] == '\n' ? "\r" : "");
        text_append(&saved, text.data + i, 1);
    }
    same_job_check(text_bytes(&saved), spec);
}

/* What a writer is told who sends `step` bytes at a time. */
static enum spec_verdict pieces_verdict(struct bytes text, size_t step, enum spec_verdict whole)
{
    struct spec_scanner *scanner = spec_scanner_new();
    enum spec_verdict verdict = SPEC_INCOMPLETE;

    for (size_t length = 0; length < text.length && verdict != SPEC_INVALID;) {
        SCOPED_ARENA arena = {0};

        length = MIN(length + step, text.length);

        /* A copy, so that a read past what has arrived is seen. */
        struct bytes head = {arena_copy(&arena, text.data, length, 1), length};
        if (spec_scanner_advance(scanner, head))
            verdict = length == text.length ? whole : spec_parse(&arena, head, NULL).verdict;
    }
    spec_scanner_free(scanner);
    return verdict;
}

static void pieces_check(struct bytes text, const struct spec_result *whole)
{
    enum spec_verdict pieces = pieces_verdict(text, 1 + text.length / 24, whole->verdict);

    if (whole->verdict == SPEC_VALID)
        REQUIRE(pieces != SPEC_INVALID);
    /* Until its line has ended, the last token may still grow. */
    if (whole->verdict != SPEC_INCOMPLETE && text.length > 0 && text.data[text.length - 1] == '\n')
        REQUIRE(pieces == whole->verdict);
}

static void variables_check(struct arena *arena, struct bytes text)
{
    const char *job = "variable a {}\nvariable b { type = map(list(number)) }\n"
                      "job j { meta = { a = jsonencode(var) } }\n";
    struct spec_inputs inputs = {
        .environment = &(struct pair){"b", arena_strndup(arena, text.data, text.length)},
        .n_environment = 1,
        .var_files = &(struct var_file){"vars", text},
        .n_var_files = 1,
    };
    struct spec_result result = spec_inspect(arena, bytes_of(job), &inputs);

    faults_check(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA arena = {0};
    struct bytes text = {(const char *)data, size};
    struct spec_result parsed = spec_parse(&arena, text, NULL);
    struct spec_result inspected = spec_inspect(&arena, text, &(struct spec_inputs){0});

    faults_check(&parsed);
    faults_check(&inspected);
    pieces_check(text, &parsed);
    if (!text_has(text, "job"))
        variables_check(&arena, text);
    if (!parsed.spec)
        return 0;
    REQUIRE(inspected.json || inspected.code == EFBIG);
    if (inspected.json)
        same_job_check(bytes_of(inspected.json), parsed.spec);
    stored_check(&arena, parsed.spec);
    windows_check(text, parsed.spec);
    return 0;
}
