/* periodic, parameterized, dispatch_payload and depends_on. */
#include "sched/calendar/schedule.h"
#include "sched/calendar/tzdata.h"
#include "sched/spec/diff.h"
#include "tests/unit/spec/rows.h"

/* The text for the job begins on line 3, and that of a block on line 4. */
#define BATCH(job, task) JOB("type = \"batch\"\n" job, "", task)
#define PERIODIC(lines) BATCH("periodic {\n" lines "\n}", "")
#define PARAMETERIZED(lines, task) BATCH("parameterized {\n" lines "\n}", task)
#define PAYLOAD(file) PARAMETERIZED("", "dispatch_payload { file = \"" file "\" }")
#define DAILY "cron = \"@daily\"\n"

struct row {
    const char *name;
    const char *text;
    const char *outcome;
};

static const struct row meanings[] = {
    {"none of them", BATCH("", ""), "freeze"},
    {"the least schedule", PERIODIC(DAILY), "finish, UTC 86400 enabled catches up"},
    {"all of a schedule",
     PERIODIC("crons = [\"0 5 * * *\", \"0 2 * * *\"]\ntime_zone = \"Mars/Base\"\n"
              "prohibit_overlap = true\ncatch_up = \"skip\""),
     "finish, Mars/Base 7200 enabled alone"},
    {"a disabled one needs no cron", BATCH("on_pause = \"stop\"\nperiodic { enabled = false }", ""),
     "stop, UTC -1 catches up"},
    {"the least queue", PARAMETERIZED("", ""), "finish, optional 0"},
    {"all of a queue",
     PARAMETERIZED(
         "payload = \"required\"\nmeta_required = [\"a\", \"b\"]\nmeta_optional = [\"c\"]\n"
         "max_concurrent = 4",
         "dispatch_payload { file = \"/in/..data\" }"),
     "finish, required 4 a b [c], file in/..data"},
    {"a service's dependencies",
     IN_JOB("depends_on \"db\" {}\ndepends_on \"migrate\" { condition = \"complete\" }"),
     "stop, db healthy, migrate complete"},
};

static void periodic_print(const struct periodic_spec *spec)
{
    int64_t first_ms = schedule_next_ms(spec->crons, spec->n_crons, &zone_utc, 0);

    text_printf(&out, ", %s %d%s%s%s", spec->time_zone,
                first_ms == INT64_MAX ? -1 : (int)(first_ms / 1000),
                spec->is_enabled ? " enabled" : "", spec->prohibits_overlap ? " alone" : "",
                spec->catches_up ? " catches up" : "");
}

static void parameterized_print(const struct parameterized_spec *spec)
{
    static const char *const rules[] = {"optional", "required", "forbidden"};

    text_printf(&out, ", %s %d", rules[spec->payload], spec->max_concurrent);
    for (size_t i = 0; i < spec->n_meta_required; i++)
        text_printf(&out, " %s", spec->meta_required[i]);
    for (size_t i = 0; i < spec->n_meta_optional; i++)
        text_printf(&out, " [%s]", spec->meta_optional[i]);
}

static const char *job_print(const struct job_spec *job)
{
    static const char *const pauses[] = {"stop", "freeze", "finish"};

    text_resize(&out, 0);
    text_puts(&out, pauses[job->on_pause]);
    if (job->periodic)
        periodic_print(job->periodic);
    if (job->parameterized)
        parameterized_print(job->parameterized);
    if (job->groups->tasks->payload_file)
        text_printf(&out, ", file %s", job->groups->tasks->payload_file);
    for (size_t i = 0; i < job->n_dependencies; i++)
        text_printf(&out, ", %s %s", job->dependencies[i].job,
                    job->dependencies[i].condition == DEPENDS_HEALTHY ? "healthy" : "complete");
    return text_string(&out);
}

/* As written, from the store, and through `jobfs inspect`. */
static void meaning_run(void **state)
{
    const struct row *row = *state;
    const struct job_spec *job = job_of(row->text);
    const char *inspected =
        spec_inspect(&arena, bytes_of(row->text), &(struct spec_inputs){0}).json;
    const struct job_spec *loaded = NULL;
    struct error err;

    assert_string_equal(job_print(job), row->outcome);
    assert_int_equal(spec_load(&arena, job->json, &loaded, &err), 0);
    assert_string_equal(job_print(loaded), row->outcome);
    assert_string_equal(job_of(inspected)->json, job->json);
}

/* How the only fault begins. */
static const struct row refusals[] = {
    {"no schedule", PERIODIC(""), "3:1: this periodic needs a schedule"},
    {"a cron that is no string", PERIODIC("cron = []"), "4:8: cron must be"},
    {"both spellings", PERIODIC(DAILY "crons = [\"@daily\"]"), "4:8: give cron or crons, not both"},
    {"an impossible date", PERIODIC("cron = \"0 0 30 2 *\""), "4:8: cron: it never fires"},
    {"one bad cron of several", PERIODIC("crons = [\"@daily\", \"0 24 * * *\"]"),
     "4:9: crons[1]: the hour field takes 0 to 23 (found \"0 24 * * *\")"},
    {"too many", PERIODIC("crons = [for i in range(101) : \"@daily\"]"),
     "4:9: crons holds at most"},
    {"a misspelt zone", PERIODIC(DAILY "time_zone = \"Europe/Berln\""),
     "5:13: time_zone is not in this machine's tzdata; did you mean \"Europe/Berlin\"?"},
    {"a path for a zone", PERIODIC(DAILY "time_zone = \"../../../etc/passwd\""),
     "5:13: time_zone is not in this machine's tzdata; use a name"},
    {"a periodic service", IN_JOB("periodic {\n" DAILY "}"),
     "2:1: periodic is not supported by jobfs in a service job"},
    {"a parameterized service", IN_JOB("parameterized {}"), "2:1: parameterized is not supported"},
    {"both blocks", BATCH("parameterized {}\nperiodic {\n" DAILY "}", ""),
     "3:1: a job that is both periodic and parameterized"},
    {"supersede", BATCH("on_new_version = \"supersede\"\nparameterized {}", ""),
     "3:18: a parameterized job cannot supersede"},
    {"a negative limit", PARAMETERIZED("max_concurrent = -1", ""), "4:18: max_concurrent"},
    {"meta in both lists", PARAMETERIZED("meta_optional = [\"a\"]\nmeta_required = [\"a\"]", ""),
     "4:17: a name in meta_optional is in meta_required too"},
    {"meta that no dispatch can give", PARAMETERIZED("meta_required = [\"a=b\"]", ""),
     "4:17: a name in meta_required cannot be"},
    {"a payload that escapes", PAYLOAD("a/../../b"), "9:27: file must name a file inside"},
    {"a payload in a folder's place", PAYLOAD("a/"), "9:27: file must name a file inside"},
    {"a payload without a name", PAYLOAD(""), "9:27: this dispatch_payload needs file"},
    {"a payload from nowhere", IN_TASK("dispatch_payload { file = \"a\" }"),
     "6:1: dispatch_payload needs a parameterized block"},
    {"a forbidden payload",
     PARAMETERIZED("payload = \"forbidden\"", "dispatch_payload { file = \"a\" }"),
     "9:1: dispatch_payload contradicts"},
    {"depending on itself", IN_JOB("depends_on \"web\" {}"), "2:1: a job cannot depend on itself"},
    {"on no job's name", IN_JOB("depends_on \"a/b\" {}"), "2:1: the label of depends_on"},
    {"twice on one", IN_JOB("depends_on \"a\" {}\ndepends_on \"a\" {}"), "3:1: another depends_on"},
};

static void refusal_run(void **state)
{
    const struct row *row = *state;
    struct spec_result result =
        spec_parse_zoned(&arena, bytes_of(row->text), "web", &tzdata_finder);

    spec_faults_print(&out, "", &result);
    if (result.n_faults != 1 || strncmp(out.data + 1, row->outcome, strlen(row->outcome)) != 0)
        fail_msg("got %s", text_string(&out));
    assert_int_equal(result.verdict, SPEC_INVALID);
}

static bool change_is_destructive(const char *old, const char *new)
{
    return group_change_is_destructive(job_of(old)->groups, job_of(new)->groups);
}

static void only_the_payload_file_replaces_allocs(void **state)
{
    (void)state;
    assert_true(change_is_destructive(PAYLOAD("a"), PAYLOAD("b")));
    assert_false(change_is_destructive(PERIODIC(DAILY), PERIODIC("cron = \"@hourly\"")));
    assert_false(
        change_is_destructive(PARAMETERIZED("", ""), PARAMETERIZED("max_concurrent = 1", "")));
    assert_false(change_is_destructive(IN_JOB(""), IN_JOB("depends_on \"db\" {}")));
}

/* The block may come after the task that needs it, in a later write. */
static void a_text_in_pieces_is_not_refused_early(void **state)
{
    struct bytes text = bytes_of(
        "job web {\n"
        "task t {\ndriver = \"raw_exec\"\n"
        "config { command = \"run\" }\ndispatch_payload { file = \"a\" }\n}\nparameterized {}\n"
        "type = \"batch\"\n}");

    (void)state;
    assert_int_equal(spec_parse(&arena, text, "web").verdict, SPEC_VALID);
    while (text.length-- > 0)
        assert_int_equal(spec_parse(&arena, text, "web").verdict, SPEC_INCOMPLETE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_the_payload_file_replaces_allocs, teardown),
        cmocka_unit_test_teardown(a_text_in_pieces_is_not_refused_early, teardown),
    };

    return ROWS_RUN(meanings, meaning_run) + ROWS_RUN(refusals, refusal_run) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
