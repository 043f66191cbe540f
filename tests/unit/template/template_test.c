/* Templates give what Nomad gives for the cases in nomad/, and what the rows below say otherwise.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/base/rows.h"
#include "tests/unit/template/world.h"

#define FOREVER "{{ range 9000000000 }}"
#define BIG "{{ $big := sprig_repeat 1000000 `a` }}"
#define TOO_LONG "the template takes too many steps"

static const struct row {
    const char *name;
    const char *text;
    const char *answer; /* The text, or a part of "LINE:COLUMN: message" after one of these: */
    enum expectation { RENDERS, REFUSED, FAILS, WAITS, FAILS_SOMEHOW } expectation;
    struct template_options options;
} rows[] = {
    {"an empty template is empty", "", .answer = ""},
    {"meta is the task's", "{{ meta `tier` }}[{{ meta `x` }}]", .answer = "gold[]"},
    {"other delimiters leave braces alone", "{{ x }} [[- 1 -]] [[/* c */]]", "{{ x }}1",
     .options = {"[[", "]]", false}},
    {"a delimiter may look like syntax", "(( 1 ))(( (2) ))", "12", .options = {"((", "))", false}},
    {"service gives healthy instances by node",
     "{{ range service `web` }}{{ .Node }} {{ .Address }}:{{ .Port }} {{ .Status }} {{ "
     ".ServiceMeta.zone }};{{ end }}",
     .answer = "n1 127.0.0.1:8002 passing ;n2 127.0.0.1:8001 passing a/1;"},
    {"service filters by tag, datacenter and status",
     "{{ define `p` }}{{ range . }}{{ .ID }}{{ end }};{{ end }}{{ template `p` service `blue.web` "
     "}}"
     "{{ template `p` service `web|any` }}{{ template `p` service `web@dc2` `any` }}"
     "{{ template `p` service `web@dc2` }}{{ template `p` service `web~_agent|warning, critical` }}"
     "{{ template `p` service `` }}",
     .answer = "a;bad;d;;d;;"},
    {"services lists names and tags", "{{ services }} {{ services `@dc2` }}",
     .answer = "[{db []} {web [blue http v1.2]}] [{web [blue http]}]"},
    {"byMeta groups",
     "{{ range $k, $v := service `web` | byMeta `zone,weight|int` }}{{ $k }} {{ end }}",
     .answer = "_no_zone__00000 a_1_00007 "},
    {"an item serves as its value",
     "{{ with nomadVar `nomad/jobs/probe` }}{{ .user | toUpper }} {{ eq .user `ann` }}{{ end }}",
     .answer = "ANN true"},
    {"timestamps follow Go's layouts",
     "{{ timestamp }} {{ timestamp `unix` }} {{ timestamp `Mon Monday Jan January _2 2 002 1/02/06 "
     "3:4:5PM 05.000000 05,999` }}",
     .answer = "2026-03-08T13:07:09Z 1772975229 Sun Sunday Mar March  8 8 067 3/08/26 1:7:9PM "
               "09.250000 09,25"},

    {"a missing variable is awaited", "a\n {{ with nomadVar `later` }}{{ end }}",
     "2:10: nomadVar waits", .expectation = WAITS},
    {"so is a safe list", "{{ nomadVarListSafe `later` }}", "nomadVarListSafe waits",
     .expectation = WAITS},
    {"another job's variable is denied", "{{ nomadVarExists `nomad/jobs/other` }}", "may not read",
     .expectation = FAILS},
    {"so is another namespace", "{{ nomadVar `shared/a@prod` }}", "only the default",
     .expectation = FAILS},
    {"a missing key can be a failure",
     "{{ (nomadVar `shared/a`).x }}",
     "1:4: there is no key .x",
     FAILS,
     {.error_on_missing_key = true}},
    {"a slip in a field gets a hint", "{{ range service `web` }}{{ .Adress }}{{ end }}",
     "1:29: an instance from service has no field .Adress; did you mean .Address?",
     .expectation = FAILS},
    {"an unknown status is a failure", "{{ service `web|pasing` }}", "knows the statuses",
     .expectation = FAILS},
    {"a failure quotes no value", "é {{ env `GREETING` | parseInt }}",
     "1:23: parseInt needs the digits", .expectation = FAILS},
    {"nor does one of JSON", "{{ env `GREETING` | parseJSON }}", "at line 1, column 5",
     .expectation = FAILS},
    {"arguments are counted", "{{ env }}", "env takes 1 argument, not 0", .expectation = FAILS},
    {"the world's maps cannot change", "{{ sprig_set (nomadVar `shared/a`) `k` 1 }}",
     "can only change", .expectation = FAILS},

    {"a slip in a function gets a hint", "\n{{ nomadServce `a` }}",
     "2:4: there is no function nomadServce; did you mean nomadService?", .expectation = REFUSED},
    {"so does Sprig without its prefix", "{{ default 1 2 }}", "did you mean sprig_default?",
     .expectation = REFUSED},
    {"Consul's keys are refused by name", "{{ if false }}{{ key `a` }}{{ end }}",
     "1:18: key reads Consul's", .expectation = REFUSED},
    {"so is Vault", "{{ secret `a` }}", "secret reads from Vault", .expectation = REFUSED},
    {"so is the rest of Sprig", "{{ sprig_uuidv4 }}", "sprig_uuidv4 is not among",
     .expectation = REFUSED},
    {"an open block is shown where it began", "a\n{{ if 1 }}\n{{ with 1 }}{{ end }}",
     "2:1: this block lacks its end", .expectation = REFUSED},
    {"so is an open action", "a {{ env `a`\n", "1:3: this action lacks its }}",
     .expectation = REFUSED},
    {"an end needs a block", "{{ 1 }}{{ end }}", "1:8: no block is open", .expectation = REFUSED},
    {"a dash in a field gets a remedy", "{{ .a-b }}", "write index", .expectation = REFUSED},
    {"a variable needs declaring", "{{ 1 }}{{ $x = 1 }}", "1:11: $x is not declared",
     .expectation = REFUSED},
    {"a template is defined once", "{{ define `a` }}1{{ end }}{{ define `a` }}2{{ end }}",
     "1:27: the template \"a\" is defined twice", .expectation = REFUSED},

    {"an endless loop ends", FOREVER "{{ end }}", TOO_LONG, .expectation = FAILS},
    {"so does endless recursion", "{{ define `a` }}{{ template `a` }}{{ end }}{{ template `a` }}",
     "levels deep", .expectation = FAILS},
    {"and a pattern that backtracks", "{{ regexMatch `(a*)*b` (sprig_repeat 60 `a`) }}", TOO_LONG,
     .expectation = FAILS},
    {"and one that is slow to compile",
     "{{ regexMatch (sprig_repeat 50 `(?i)[\\x{100}-\\x{10ffff}]`) `a` }}", TOO_LONG,
     .expectation = FAILS},
    {"output is bounded", BIG FOREVER "{{ $big }}{{ end }}", "beyond 4 MiB", .expectation = FAILS},
    {"so is a string that doubles", "{{ $s := `a` }}" FOREVER "{{ $s = print $s $s }}{{ end }}",
     "beyond 4 MiB", .expectation = FAILS},
    {"and memory", BIG "{{ split `` $big }}", "32 MiB of memory", .expectation = FAILS},
    {"a map that holds itself cannot be written",
     "{{ $m := sprig_dict }}{{ sprig_set $m `m` $m | toJSON }}", "contains itself",
     .expectation = FAILS},
};

static const char *variables_read(struct bytes text, struct template_fault *fault)
{
    const char *listed = "";
    struct pair *pairs = NULL;
    size_t n_pairs = 0;

    if (template_parse_env(&arena, text, &pairs, &n_pairs, fault) < 0)
        return NULL;
    for (size_t i = 0; i < n_pairs; i++)
        listed = arena_printf(&arena, "%s%s=%s;", listed, pairs[i].key, pairs[i].value);
    return listed;
}

static void row_run(void **state)
{
    const struct row *row = *state;
    struct template_fault fault;
    struct bytes result;
    int rc = template_check(bytes_of(row->text), &row->options, &fault);
    enum template_outcome outcome =
        template_render(&arena, bytes_of(row->text), &row->options, &small_world, &result, &fault);
    const char *got = outcome == TEMPLATE_RENDERED ? result.data : NULL;

    if (got && strncmp(row->text, "# env\n", strlen("# env\n")) == 0)
        got = variables_read(result, &fault);

    const char *message =
        arena_printf(&arena, "%d:%d: %s", fault.line, fault.column, fault.message);
    if (row->expectation == RENDERS) {
        assert_string_equal(got ? got : message, row->answer);
        assert_int_equal(rc, 0);
        return;
    }
    if (got || !strstr(message, row->answer) || strstr(message, "hello"))
        fail_msg("got %s", got ? got : message);
    assert_int_equal(outcome == TEMPLATE_WAITING, row->expectation == WAITS);
    if (row->expectation != FAILS_SOMEHOW)
        assert_int_equal(rc, row->expectation == REFUSED ? -EINVAL : 0);
}

static const char *repeated(const char *part, int count)
{
    SCOPED_TEXT text = {0};

    while (count-- > 0)
        text_puts(&text, part);
    return arena_strdup(&arena, text_string(&text));
}

static const char *rendered(const char *text, const struct template_world *world)
{
    struct template_fault fault;
    struct bytes result;

    return template_render(&arena, bytes_of(text), NULL, world, &result, &fault) ==
                   TEMPLATE_RENDERED
               ? result.data
               : arena_strdup(&arena, fault.message);
}

static void nesting_is_bounded_but_chains_are_not(void **state)
{
    const struct template_world nothing = {0};

    (void)state;
    for (int depth = 64; depth <= 65; depth++) {
        const char *answer = depth == 64 ? "1" : "this is nested more than 64 levels deep";

        assert_string_equal(rendered(arena_printf(&arena, "{{ %s1%s }}", repeated("(", depth),
                                                  repeated(")", depth)),
                                     &nothing),
                            answer);
        assert_string_equal(rendered(arena_printf(&arena, "%s1%s", repeated("{{ if 1 }}", depth),
                                                  repeated("{{ end }}", depth)),
                                     &nothing),
                            answer);
    }
    assert_string_equal(
        rendered(arena_printf(&arena, "{{ if 0 }}%s{{ else }}1{{ env `a` }}{{ services }}{{ end }}",
                              repeated("{{ else if 0 }}", 2000)),
                 &nothing),
        "1[]");
}

static size_t fleet_list(void *count, struct arena *memory, const char *name,
                         const struct template_service **services)
{
    struct template_service *fleet = arena_alloc(memory, *(size_t *)count, sizeof *fleet);

    for (size_t i = 0; i < *(size_t *)count; i++)
        fleet[i] = (struct template_service){name,
                                             arena_printf(memory, "%05zu", i),
                                             .address = "10.0.0.1",
                                             .port = 1,
                                             .tags = blue_tags,
                                             .n_tags = 2,
                                             .is_healthy = true};
    *services = fleet;
    return *(size_t *)count;
}

static void the_largest_group_fits(void **state)
{
    size_t count = 10000;
    struct template_world world = {&count, .services = fleet_list};

    (void)state;
    assert_string_equal(rendered("{{ range service `web` }}{{ if .Tags | contains `http` }}"
                                 "server {{ .Address }}:{{ .Port }};{{ end }}{{ end }}",
                                 &world),
                        repeated("server 10.0.0.1:1;", (int)count));
}

static void a_new_instance_takes_only_its_share_of_keys(void **state)
{
    const char *text = "{{ range $key := 200 }}{{ range nomadService 1 (print $key) `web` }}"
                       "{{ parseInt .ID }}{{ end }}{{ end }}";
    size_t count = 3;
    struct template_world world = {&count, .services = fleet_list};
    const char *before = rendered(text, &world);
    int n_moved = 0;

    (void)state;
    count++;

    const char *after = rendered(text, &world);
    assert_int_equal(strlen(after), 200);
    for (size_t i = 0; after[i]; i++) {
        n_moved += after[i] == '3';
        assert_true(after[i] == before[i] || after[i] == '3');
    }
    assert_in_range(n_moved, 30, 70);
}

static void a_bad_line_of_variables_is_found_but_not_quoted(void **state)
{
    struct template_fault fault;

    (void)state;
    assert_string_equal(variables_read(bytes_of("A=é # x\r\nB='2'\r\n"), &fault), "A=é;B=2;");
    assert_null(variables_read(bytes_of("A=1\n\nhello\n"), &fault));
    assert_int_equal(fault.line, 3);
    assert_null(strstr(fault.message, "hello"));
    assert_null(variables_read(bytes_of("A=\"a\\u0000b\""), &fault));
}

/* Exits if the file has lost its cases, which would otherwise pass. */
static int recorded_run(void)
{
    SCOPED_ARENA memory = {0};
    FILE *file = fopen(SOURCE_DIR "/tests/unit/template/nomad/cases", "re");
    char *next = arena_alloc(&memory, TEMPLATE_OUTPUT_MAX_BYTES + 1, 1);
    struct row *recorded = NULL;
    size_t n_recorded = 0;

    assert_non_null(file);
    assert_true(fread(next, 1, TEMPLATE_OUTPUT_MAX_BYTES, file) > 0);
    fclose(file);
    for (char *arrow; next && (arrow = strstr(next, "\n=> "));) {
        struct row *row = ARENA_PUSH(&memory, recorded, n_recorded);

        *row = (struct row){next, next, "", .expectation = FAILS_SOMEHOW};
        *arrow = '\0';
        next = arrow + strlen("\n=> ");

        const char *answer = strsep(&next, "\n");
        if (strcmp(answer, "failed") != 0) {
            json_t *json = json_loads(answer, JSON_DECODE_ANY, NULL);

            row->answer = json ? arena_strdup(&memory, json_string_value(json)) : "(not recorded)";
            row->expectation = RENDERS;
            json_decref(json);
        }
    }
    assert_true(n_recorded >= 70);
    return rows_run("recorded", recorded, n_recorded, sizeof *recorded, row_run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(nesting_is_bounded_but_chains_are_not, teardown),
        cmocka_unit_test_teardown(the_largest_group_fits, teardown),
        cmocka_unit_test_teardown(a_new_instance_takes_only_its_share_of_keys, teardown),
        cmocka_unit_test_teardown(a_bad_line_of_variables_is_found_but_not_quoted, teardown),
    };

    return recorded_run() + ROWS_RUN(rows, row_run) + cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
