/* Variables and their sources, JSON as a spec, and the bounds of an evaluation. */
#include <errno.h>
#include <pthread.h>

#include "tests/unit/spec/rows.h"

#define NAMED(expression) IN_JOB("name = " expression)
#define JSON_JOB(job, task)                                                             \
    "{\"ID\": \"web\",\n" job "\"TaskGroups\": [{\"Name\": \"g\", \"Tasks\": [{\n" task \
    "\"Name\": \"t\", \"Driver\": \"raw_exec\", \"Config\": {\"command\": \"run\"}}]}]}"

static const struct input {
    const char *name;
    const char *text;
    const char *environment; /* The value of `a` from each source, or NULL. */
    const char *var_file;
    const char *var;
    const char *outcome; /* The job's name, or how the faults begin. */
} inputs[] = {
    {"the environment beats a default", "variables { a = \"x\" }\n" NAMED("var.a"), "e",
     .outcome = "e"},
    {"a file beats the environment", "variable a {}\n" NAMED("var.a"), "e", "a = \"f\"",
     .outcome = "f"},
    {"a flag beats a file", "variable a {}\n" NAMED("var.a"), "e", "a = \"f\"", "[v", "[v"},
    {"a file of JSON", "variable a {}\n" NAMED("var.a.b[0]"), .var_file = "{\"a\": {\"b\": [7]}}",
     .outcome = "7"},
    {"a list is read as HCL", "variable a { type = list(number) }\n" NAMED("var.a[1] + 1"),
     .var = "[1, \"2\"]", .outcome = "3"},
    {"a default gives the type", "variables { a = 1 }\n" NAMED("var.a"), .var = "x",
     .outcome = "f:1:13: var.a from --var must be a number"},
    {"a list without quotes", "variable a { type = list(string) }\n" NAMED("1"), .var = "[x]",
     .outcome = "f:1:1: var.a from --var must be written as in HCL"},
    {"bytes that are no text", "variable a {}\n" NAMED("1"), .var = "\xff",
     .outcome = "f:1:1: var.a from --var is not UTF-8"},
    {"the environment may set what is not declared", NAMED("1"), "e", .outcome = "1"},
    {"a flag may not", "variables { A = 1 }\n" NAMED("1"), .var = "1",
     .outcome = "f:1:1: --var sets \"a\", which this file does not declare; did you mean \"A\"?"},
    {"nor for JSON", JSON_JOB("", ""), .var = "1", .outcome = "f:1:1: --var sets \"a\""},
    {"a fault in a file of variables", "variable a {}\n" NAMED("1"), .var_file = "\na = b",
     .outcome = "vars:2:5: a file of variables cannot refer to anything"},
    {"a file that sets one twice", "variable a {}\n" NAMED("1"), .var_file = "a = 1\nb = 2\na = 3",
     .outcome = "vars:3:5: \"a\" is given twice"},
    {"a block in a file of variables", "variable a {}\n" NAMED("1"), .var_file = "\na { b = 1 }",
     .outcome = "vars:2:1: a file of variables holds only lines of NAME = VALUE"},
    {"a validation that fails",
     "variable a {\nvalidation {\ncondition = var.a > 1\nerror_message = \"Too "
     "few.\"\n}\n}\n" NAMED("1"),
     .var = "1", .outcome = "f:3:13: var.a fails this validation (found \"Too few.\")"},
    {"a variable twice", "variables { a = 1 }\nvariable a {}\n" NAMED("1"),
     .outcome = "f:2:1: \"a\" is declared twice"},
    {"a slip in a variable", "variable a { defualt = 1 }\n" NAMED("1"),
     .outcome = "f:1:14: unknown attribute \"defualt\" in variable; did you mean"},
    {"a type in quotes", "variable a { type = \"string\" }\n" NAMED("1"), .var = "1",
     .outcome = "f:1:21: a type is string"},
    {"a function in a default", "variables { a = abs(1) }\n" NAMED("1"),
     .outcome = "f:1:17: a default cannot call a function"},
    {"a cycle of locals", "locals {\na = local.b\nb = [local.a]\n}\n" NAMED("1"),
     .outcome = "f:3:6: local.a depends on itself"},
    {"try does not hide a file function", NAMED("try(file(\"a\"), 1)"),
     .outcome = "f:2:12: file works only in the offline commands"},
    {"a branch that is not taken may call one", NAMED("true ? 1 : try(file(\"a\"))"),
     .outcome = "1"},
    {"a dynamic block that jobfs cannot run",
     IN_TASK("dynamic \"vault\" {\nfor_each = [1]\ncontent {}\n}"),
     .outcome = "f:6:1: vault is not supported"},
    {"JSON with its wrapper", "{\"job\": " JSON_JOB("\"name\": \"n\",", "") "}", .outcome = "n"},
    {"a server's notes are dropped", JSON_JOB("\"Version\": 3, \"Stop\": false,", ""),
     .outcome = "web"},
    {"a stopped job is not", JSON_JOB("\"Stop\": true,", ""),
     .outcome = "f:2:9: Stop is not supported"},
    {"a slip in JSON", JSON_JOB("\"Priorty\": 0,", ""),
     .outcome = "f:2:12: unknown member \"Priorty\" in Job; did you mean \"Priority\"?"},
    {"a block in JSON that jobfs cannot run", JSON_JOB("\"Multiregion\": {},", ""),
     .outcome = "f:2:16: multiregion is not supported"},
    {"a rule broken in JSON", JSON_JOB("", "\"KillSignal\": \"NO\","),
     .outcome = "f:3:15: kill_signal must be"},
    {"a member twice", JSON_JOB("\"ID\": \"web\",", ""), .outcome = "f:2:7: \"ID\" is given twice"},
    {"a member twice in other letters", JSON_JOB("\"id\": \"web\",", ""),
     .outcome = "f:2:7: ID is given twice"},
    {"a task without a name",
     "{\"ID\": \"a\", \"TaskGroups\": [{\"Name\": \"g\", \"Tasks\": [{}]}]}",
     .outcome = "f:1:52: this task needs \"Name\""},
    {"a comma too many", "{\"a\": [1,\n]}", .outcome = "f:2:1: JSON takes no comma before"},
    {"curly quotes in JSON", "{\xe2\x80\x9c", .outcome = "f:1:2: a curly quote"},
    {"a request for the API", "{\"EnforceIndex\": false, \"Job\": " JSON_JOB("", "") "}",
     .outcome = "web"},
    {"one that asks for more", "{\"EnforceIndex\": true, \"Job\": " JSON_JOB("", "") "}",
     .outcome = "f:1:18: \"EnforceIndex\" cannot stand beside"},
    {"variables in one long comment", "variables { a = 1 }\n" NAMED("var.a"),
     .var_file = "# a\ra = 2\r", .outcome = "vars:1:1: the lines of this file end in CR alone"},
    {"variables in YAML", "variable a {}\n" NAMED("1"), .var_file = "a: 2\n",
     .outcome = "vars:1:2: this looks like YAML"},
    {"a job from a dynamic block", "dynamic \"job\" {\nfor_each = [1]\ncontent {}\n}\n",
     .outcome = "f:1:1: unknown block \"dynamic\" at the top level"},
    {"JSON that is cut off", "{\"a\":\n [1", .outcome = "f:2:2: the JSON is cut off"},
};

static void input_run(void **state)
{
    const struct input *row = *state;
    struct spec_inputs given = {
        .environment = &(struct pair){"a", row->environment},
        .n_environment = row->environment != NULL,
        .var_files = &(struct var_file){"vars", bytes_of(row->var_file ? row->var_file : "")},
        .n_var_files = 1,
        .vars = &(struct pair){"a", row->var},
        .n_vars = row->var != NULL,
    };
    struct spec_result result = spec_validate(&arena, bytes_of(row->text), &given);

    spec_faults_print(&out, "f", &result);
    if (result.spec)
        assert_string_equal(result.spec->name, row->outcome);
    else if (strncmp(text_string(&out), row->outcome, strlen(row->outcome)) != 0 ||
             !strchr(row->outcome, ':'))
        fail_msg("wanted\n%s\nbut got\n%s", row->outcome, text_string(&out));
}

static void an_undeclared_variable_leaves_a_text_incomplete(void **state)
{
    struct spec_result result = spec_parse(&arena, bytes_of(NAMED("var.a")), NULL);

    (void)state;
    assert_int_equal(result.verdict, SPEC_INCOMPLETE);
    assert_int_equal(result.code, EINVAL);
    assert_int_equal(result.n_faults, 1);
    assert_string_equal(result.faults->message, "var.a is not declared in a variable block");
}

static void a_fault_in_a_local_is_told_once(void **state)
{
    const char *text = "locals { a = 1 / 0 }\n" JOB("name = local.a", "count = local.a", "");

    (void)state;
    assert_int_equal(spec_parse(&arena, bytes_of(text), NULL).n_faults, 1);
}

#define THOUSAND(name, body) "[for " name " in range(1000) : " body "]"
#define DYNAMIC(block, content)                                         \
    "dynamic \"" block "\" {\nfor_each = range(1000)\nlabels = [" block \
    ".key]\ncontent {\n" content "\n}\n}"

/* In `step`, %d is the number of the local before. */
static const struct explosion {
    const char *name;
    const char *step;
    int n_steps;
    const char *job;
} explosions[] = {
    {"nested ranges", THOUSAND("a", THOUSAND("b", THOUSAND("c", "1"))), 1, ""},
    {"even inside try", "try(" THOUSAND("a", THOUSAND("b", "range(1000)")) ", 1)", 1, ""},
    {"a string that doubles", "\"${local.a%1$d}${local.a%1$d}\"", 40, ""},
    {"one that is squared", "replace(\"xx${local.a%1$d}\", \"x\", local.a%1$d)", 40, ""},
    {"a list that doubles", "[for i in [1, 2] : local.a%d]", 40, ""},
    {"a product", "setproduct(range(1000), range(1000), range(1000))", 1, ""},
    {"a margin", "indent(1e15, \"\\n\")", 1, ""},
    {"a width", THOUSAND("a", "format(\"%%999999999999d\", 1)"), 1, ""},
    {"a pattern that backtracks", "regex_replace(format(\"%%060d\", 0), \"(0+0+)+[a-z]\", \"\")", 1,
     ""},
    {"YAML aliases",
     "yamldecode(\"a0: &a0 x\\n%%{for i in range(40)}a${i + 1}: &a${i + 1} [*a${i}, "
     "*a${i}]\\n%%{endfor}\")",
     1, ""},
    {"dynamic blocks", "1", 1,
     DYNAMIC("group", DYNAMIC("task", "driver = \"raw_exec\"\nconfig { command = 1 }"))},
};

static void explosion_run(void **state)
{
    const struct explosion *row = *state;

    text_puts(&out, "locals {\na0 = \"x\"\n");
    for (int i = 0; i < row->n_steps; i++) {
        text_printf(&out, "a%d = ", i + 1);
        text_printf(&out, row->step, i);
        text_puts(&out, "\n");
    }
    text_printf(&out, "}\n" IN_JOB("%s"), row->job);

    struct spec_result result = spec_parse(&arena, text_bytes(&out), NULL);
    assert_int_equal(result.verdict, SPEC_INVALID);
    assert_int_equal(result.code, EFBIG);
}

static void *out_judge(void *code)
{
    *(int *)code = spec_parse(&arena, text_bytes(&out), NULL).code;
    return NULL;
}

/* libuv's threads have 2 MiB if the stack has no limit. */
static int code_on_a_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    int code = -1;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)2 << 20);
    assert_int_equal(pthread_create(&thread, &attributes, out_judge, &code), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}

#define EIGHT(text) text text text text text text text text

static void a_chain_of_locals_cannot_overflow_the_stack(void **state)
{
    static const char *const links[] = {
        "a%d = try(upper(\"${local.a%d}\"))\n",
        "a%d = \"" EIGHT("%%{for i in [1]}") "${local.a%d}" EIGHT("%%{endfor}") "\"\n",
    };

    (void)state;
    for (size_t variant = 0; variant < 2 * COUNT_OF(links); variant++) {
        int direction = variant % 2 ? 1 : -1;

        text_resize(&out, 0);
        text_puts(&out, IN_JOB("") "locals {\na0 = 1\n");
        for (int i = 1; i < 1000; i++)
            text_printf(&out, links[variant / 2], i, (i + direction) % 1000);
        text_puts(&out, "}\n");
        assert_int_equal(code_on_a_small_stack(), direction < 0 ? 0 : EFBIG);
    }
}

static void a_job_has_at_most_1000_groups(void **state)
{
    const char *job = "job web {\ndynamic task {\nfor_each = range(%d)\nlabels = [task.key]\n"
                      "content {\ndriver = \"raw_exec\"\nconfig { command = 1 }\n}\n}\n}\n";

    (void)state;
    assert_int_equal(job_of(arena_printf(&arena, job, 1000))->n_groups, 1000);
    assert_int_equal(spec_parse(&arena, bytes_of(arena_printf(&arena, job, 1001)), NULL).code,
                     EFBIG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_undeclared_variable_leaves_a_text_incomplete, teardown),
        cmocka_unit_test_teardown(a_fault_in_a_local_is_told_once, teardown),
        cmocka_unit_test_teardown(a_job_has_at_most_1000_groups, teardown),
        cmocka_unit_test_teardown(a_chain_of_locals_cannot_overflow_the_stack, teardown),
    };

    return ROWS_RUN(inputs, input_run) + ROWS_RUN(explosions, explosion_run) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
