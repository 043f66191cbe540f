/* A text that arrives in pieces: never refused too early, nor too late, nor parsed too often. */
#include <sys/param.h>

#include "sched/base/random.h"
#include "tests/unit/spec/rows.h"

#define RICH                                                                                       \
    "\xef\xbb\xbf/* \xc3\xa9 } **/ # {\r\n" JOB(                                                   \
        "meta = { \xc3\xa9t\xc3\xa9 = -1.5e+3, \"b\" : (true)\r\n c = attr.a[\"b\"].0 } // \"",    \
        "count = 2 /* \n */\nupdate {}\r",                                                         \
        "env {\nA = \"}\\\"\\u00e9\\U0001F600\xf0\x9f\x98\x80$${ %%{ $ % ${~ \"x\" ~}${B}\"\n"     \
        "B = <<-EOT\r\n  } \" \\\r\n  EOTS ${\nC\n} $${\xe2\x82\xac\r\n  EOT \r\n}") "/* z */ // " \
                                                                                     "z"

#define JSON                                                                                       \
    "\xef\xbb\xbf\r\n{\"ID\": \"web\", \"Priority\": 1.5e1, \"Region\": null, \"TaskGroups\": [\n" \
    "{\"Name\": \"}\\\"\\ud83d\\ude00\xc3\xa9\", \"Tasks\": [{\"Name\": \"t\", \"Leader\": "       \
    "false,\n"                                                                                     \
    "\"Driver\": \"raw_exec\", \"Config\": {\"command\": \"run\", \"args\": []}}]}]}\n"

static const struct row {
    const char *name;
    const char *text;
} valid[] = {
    {"a plain job", IN_JOB("")},
    {"every kind of token", RICH},
    {"declarations before the job",
     "variable a {\ndefault = 2\n}\nlocals { b = var.a }\n" IN_GROUP("count = local.b")},
    {"declarations after it",
     JOB("type = var.t\non_new_version = \"wait\"", "count = local.b",
         "") "locals { b = var.a }\nvariables {\na = 2\nt = \"batch\"\n}\n"},
    {"a declaration that try waits for",
     IN_GROUP("count = try(var.a, \"x\")") "variables { a = 1 }\n"},
    {"JSON", JSON},
};

/* What a writer has been told, if it feeds the scanner as the file system does. */
struct outcome {
    enum spec_verdict verdict;
    size_t length; /* Of the text that earned it. */
    size_t parsed_bytes;
};

/* Pieces are lines if `step` is 0. */
static struct outcome feed(struct bytes text, size_t step)
{
    struct spec_scanner *scanner = spec_scanner_new();
    struct outcome outcome = {.verdict = SPEC_INCOMPLETE};
    SCOPED_TEXT arrived = {0};

    while (arrived.length < text.length) {
        const char *piece = text.data + arrived.length;
        SCOPED_ARENA scratch = {0};
        size_t length = MAX(step, 1);

        while (step == 0 && arrived.length + length < text.length && piece[length - 1] != '\n')
            length++;
        text_append(&arrived, piece, MIN(length, text.length - arrived.length));
        if (!spec_scanner_advance(scanner, text_bytes(&arrived)))
            continue;
        outcome.parsed_bytes += arrived.length;
        if (outcome.verdict != SPEC_INVALID) {
            outcome.verdict = spec_parse(&scratch, text_bytes(&arrived), "web").verdict;
            outcome.length = arrived.length;
        }
    }
    spec_scanner_free(scanner);
    return outcome;
}

static void no_prefix_is_invalid(void **state)
{
    const struct row *row = *state;
    const char *json = job_of(row->text)->json;
    size_t whole = (size_t)(strrchr(row->text, '}') - row->text) + 1;

    for (size_t length = 0; length < strlen(row->text); length++) {
        SCOPED_ARENA scratch = {0};
        struct bytes prefix = {arena_copy(&scratch, row->text, length, 1), length};
        struct spec_result result = spec_parse(&scratch, prefix, "web");

        if (result.verdict == SPEC_INVALID)
            fail_msg("after %zu bytes: %s", length, result.faults->message);
        if (length < whole)
            assert_int_equal(result.verdict, SPEC_INCOMPLETE);
        else if (result.spec)
            assert_string_equal(result.spec->json, json);
    }
    for (size_t step = 0; step < 50; step++)
        assert_int_equal(feed(bytes_of(row->text), step).verdict, SPEC_VALID);
    assert_int_equal(feed(bytes_of(row->text), 1).length, whole);
}

static const struct refusal {
    const char *name;
    const char *until; /* The line that ends this is the write that fails. */
    const char *rest;
} refusals[] = {
    {"garbage", "five\n", "six\n"},
    {"a misspelt attribute", IN_GROUP("cuont = 1"), "# more\n"},
    {"another job", "job db {\n" TASK("t", "command = 1") "\n}\n", "\n"},
    {"an open quote", "job web {\nname = \"a\n", "}\n"},
    {"an open list", "job web {\ndatacenters = [\n\"a\"\n}\n", "\n"},
    {"a missing value", "job web {\nname =\n", "\"a\"\n"},
    {"a brace too many", IN_JOB("") "}\n", "\n"},
    {"a second job", IN_JOB("") "job web {\n}\n", "\n"},
    {"a fault before an open comment", "job web {} /*\n", "*/\n"},
    {"a fault beside an undeclared variable", IN_GROUP("count = var.n\ncuont = 1"),
     "variables { n = 1 }\n"},
    {"a late variable that does not fit", IN_GROUP("count = var.n") "variables { n = -1 }\n", "\n"},
    {"broken JSON", "{\n\"ID\" \"web\",\n", "}\n"},
    {"JSON that is no job", "{\n\"ID\": \"web\"\n}\n", "\n"},
    {"text after JSON", JSON "{\n", "}\n"},
    {"garbage with no newline", IN_JOB("") "five", ""},
};

static void refusal_run(void **state)
{
    const struct refusal *row = *state;
    struct outcome outcome = feed(bytes_of(arena_printf(&arena, "%s%s", row->until, row->rest)), 0);

    assert_int_equal(outcome.verdict, SPEC_INVALID);
    assert_int_equal(outcome.length, strlen(row->until));
}

static const struct flood {
    const char *name;
    const char *before;
    const char *repeated;
    const char *after;
    enum spec_verdict verdict;
} floods[] = {
    {"a long list", "job web {\ndatacenters = [\n", "\"a\",\n", "]\n", SPEC_VALID},
    {"a long heredoc", "job web {\nname = <<X\n", "}\n", "X\n", SPEC_VALID},
    {"a long line in one", "job web {\nname = <<X\n", "    ", "\nX\n", SPEC_VALID},
    {"a long string", "job web {\nname = \"", "abcd", "\"\n", SPEC_VALID},
    {"many blocks", "job web {\n", "constraint { distinct_hosts = true }\n", "", SPEC_VALID},
    {"many comments", "", "/* } */\n", "job web {\n", SPEC_VALID},
    {"many comments after a job", IN_JOB(""), "/*\n*/\n", "job web {\n", SPEC_INVALID},
    {"many jobs", "", "job web {}\n", "job web {\n", SPEC_INVALID},
    {"many declarations", "", "locals {}\n", "job web {\n", SPEC_VALID},
    {"many before a faulty job", "", "locals {}\n", "job db {\n", SPEC_INVALID},
    {"a long sum", "job web {\npriority = (1", "\n+ 1", ")\n", SPEC_INVALID},
};

static void flood_run(void **state)
{
    const struct flood *row = *state;

    text_puts(&out, row->before);
    while (out.length < SPEC_MAX_BYTES / 8)
        text_puts(&out, row->repeated);
    text_printf(&out, "%s%s\n}\n", row->after, TASK("t", "command = 1"));
    for (size_t step = 0; step <= 1; step++) {
        struct outcome outcome = feed(text_bytes(&out), step);

        assert_int_equal(outcome.verdict, row->verdict);
        assert_in_range(outcome.parsed_bytes, 1, 7 * out.length);
    }
}

static void too_much_text_is_refused_while_still_open(void **state)
{
    (void)state;
    text_printf(&out, "job web {%*s", (int)SPEC_MAX_BYTES, "");
    assert_int_equal(feed(text_bytes(&out), 65536).verdict, SPEC_INVALID);
}

/* Whatever is done to a text, the pieces earn the verdict of the whole. */
static void damaged_texts_are_judged_alike_in_pieces(void **state)
{
    static const char bytes[] = "{}[]()\"\\\n\r$%~<-=,.:?#/* a1\xc3\xff";

    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct random random = {seed};
        SCOPED_ARENA scratch = {0};
        char *text = arena_strdup(&scratch, seed % 4 ? RICH "\n" : JSON);
        size_t length = strlen(text);

        for (uint64_t n = 1 + random_below(&random, 2); n > 0; n--)
            text[random_below(&random, length - 1)] = bytes[random_below(&random, sizeof bytes)];

        struct bytes damaged = {text, length};
        enum spec_verdict whole = spec_parse(&scratch, damaged, "web").verdict;
        enum spec_verdict pieces = feed(damaged, random_below(&random, 4)).verdict;
        bool ends_in_comment = whole == SPEC_INCOMPLETE && pieces == SPEC_VALID;
        if (whole != pieces && !ends_in_comment)
            fail_msg("seed %d: verdict %d whole, but %d in pieces", (int)seed, whole, pieces);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(too_much_text_is_refused_while_still_open, teardown),
        cmocka_unit_test_teardown(damaged_texts_are_judged_alike_in_pieces, teardown),
    };

    return ROWS_RUN(valid, no_prefix_is_invalid) + ROWS_RUN(refusals, refusal_run) +
           ROWS_RUN(floods, flood_run) + cmocka_run_group_tests(tests, NULL, NULL);
}
