/* Inspecting gives what Nomad gives: for the cases in nomad/, or with the argument `corpus` for a
 * folder of other people's job files. Beside each FILE lies Nomad's answer, as FILE.json. */
#include <glob.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/spec/rows.h"

#define CASES_DIR SOURCE_DIR "/tests/unit/spec/nomad"
#define EXIT_SKIPPED 77

struct row {
    const char *name;
    const char *text;
    const char *answer; /* NULL if Nomad refuses it. */
};

static struct arena cases;
static struct row *rows;
static size_t n_rows;

static char *file_read(const char *path)
{
    FILE *file = fopen(path, "re");
    SCOPED_TEXT text = {0};

    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    text_resize(&text, SPEC_MAX_BYTES);
    text_resize(&text, fread(text.data, 1, text.length, file));
    fclose(file);
    return arena_strdup(&cases, text_string(&text));
}

static bool is_void(const json_t *json)
{
    return json_is_null(json) || (json_is_array(json) && json_array_size(json) == 0) ||
           (json_is_object(json) && json_object_size(json) == 0);
}

static void voids_remove(json_t *json)
{
    const char *key = NULL;
    json_t *item = NULL;
    void *next = NULL;
    size_t i = 0;

    json_array_foreach (json, i, item)
        voids_remove(item);
    json_object_foreach_safe (json, next, key, item) {
        voids_remove(item);
        if (is_void(item))
            json_object_del(json, key);
    }
}

static const char *normal_form(const char *text)
{
    json_t *json = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);

    assert_non_null(json);
    voids_remove(json);

    char *dump = json_dumps(json, JSON_SORT_KEYS | JSON_COMPACT);
    const char *form = arena_strdup(&arena, dump);
    free(dump);
    json_decref(json);
    return form;
}

static void same_json_check(const char *got, const char *wanted)
{
    size_t at = 0;

    got = normal_form(got);
    wanted = normal_form(wanted);
    while (got[at] && got[at] == wanted[at])
        at++;
    if (got[at] != wanted[at]) {
        at = at > 60 ? at - 60 : 0;
        fail_msg("got %.200s\nbut Nomad has %.200s", got + at, wanted + at);
    }
}

static const char *inspected(const char *text)
{
    struct spec_result result = spec_inspect(&arena, bytes_of(text), &(struct spec_inputs){0});

    if (result.verdict != SPEC_VALID)
        fail_msg("%d:%d: %s", result.faults->line, result.faults->column, result.faults->message);
    return result.json;
}

static const char *stored(const char *text)
{
    const struct job_spec *spec = spec_parse(&arena, bytes_of(text), NULL).spec;

    return spec ? spec->json : "refused";
}

static const char *saved_on_windows(const char *text)
{
    text_puts(&out, "\xef\xbb\xbf");
    for (; *text && (*text != '\n' || text[1]); text++) {
        text_puts(&out, *text == '\n' ? "\r" : "");
        text_append(&out, text, 1);
    }
    return text_string(&out);
}

static void row_run(void **state)
{
    const struct row *row = *state;

    if (!row->answer) {
        assert_null(spec_inspect(&arena, bytes_of(row->text), &(struct spec_inputs){0}).json);
        return;
    }

    const char *json = inspected(row->text);
    same_json_check(json, row->answer);
    same_json_check(inspected(row->answer), row->answer);
    assert_string_equal(inspected(saved_on_windows(row->text)), json);
    if (strcmp(stored(row->text), "refused") != 0) {
        assert_string_equal(stored(json), stored(row->text));
        same_json_check(stored(row->answer), stored(row->text));
    }
}

static void files_add(const char *dir)
{
    glob_t found = {0};

    glob(arena_printf(&cases, "%s/*.{hcl,nomad}", dir), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = arena_strdup(&cases, found.gl_pathv[i]);
        struct row row = {path, file_read(path), file_read(arena_printf(&cases, "%s.json", path))};

        *ARENA_PUSH(&cases, rows, n_rows) = row;
    }
    globfree(&found);
}

/* Each expression becomes the one item of a list in a task's config. */
static void expressions_add(void)
{
    const char *variables = file_read(CASES_DIR "/expressions.variables");

    for (char *next = file_read(CASES_DIR "/expressions"); *next;) {
        char *arrow = strstr(next, "\n=> ");
        struct row row = {.name = next};

        *arrow = '\0';
        next = arrow + strlen("\n=> ");
        row.text =
            arena_printf(&cases, "%sjob \"j\" {\ntask \"t\" {\nconfig {\nx = [%s\n]\n}\n}\n}\n",
                         variables, row.name);

        const char *answer = strsep(&next, "\n");
        if (strcmp(answer, "refused") != 0)
            row.answer = arena_printf(
                &cases,
                "{\"Job\":{\"ID\":\"j\",\"Name\":\"j\",\"Dispatched\":false,\"TaskGroups\":[{"
                "\"Name\":\"t\",\"Tasks\":[{\"Name\":\"t\",\"Driver\":\"\",\"User\":\"\",\"Kind\":"
                "\"\",\"KillSignal\":\"\",\"Leader\":false,\"ShutdownDelay\":0,\"Config\":{\"x\":%s"
                "}}]}]}}",
                answer);
        *ARENA_PUSH(&cases, rows, n_rows) = row;
    }
}

int main(int argc, char **argv)
{
    const char *corpus = getenv("JOBFS_CORPUS");

    if (argc > 1 && strcmp(argv[1], "corpus") == 0) {
        if (corpus)
            files_add(corpus);
    } else {
        files_add(CASES_DIR);
        expressions_add();
    }
    if (n_rows == 0) {
        puts("There is no corpus; JOBFS_CORPUS names its folder.");
        return corpus ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    return rows_run("nomad", rows, n_rows, sizeof *rows, row_run) > 0;
}
