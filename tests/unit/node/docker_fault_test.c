/* What the words of Docker come to. The tests on a mount hear only podman's. */
#include <errno.h>

#include "sched/node/docker/fault.h"
#include "tests/unit/unit.h"

static const struct scenario {
    const char *name;
    const char *complaint;
    int code;
    const char *note;
} scenarios[] = {
    {"a command that the image lacks",
     "unable to start container process: exec: \"serve\": executable file not found in $PATH",
     ENOENT, "command not found in its image"},
    {"a host without apparmor_parser",
     "the docker-default profile could not be loaded: exec: \"apparmor_parser\": executable file "
     "not found in $PATH",
     EAGAIN, "the engine lacks a program on its host"},
    {"a host without docker-init", "exec: \"docker-init\": executable file not found in $PATH",
     EAGAIN, "the engine lacks a program on its host"},
    {"words that explain nothing", "something went wrong", EIO, "it did not start"},
};

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;
    SCOPED_TEXT body = {0};
    struct fault fault;

    text_printf(&body, "%s", scenario->complaint);

    struct call call = {.state = CALL_DONE, .status = HTTP_SERVER_ERROR, .body = body};

    assert_int_equal(fault_from_call(&fault, &call, EIO, "it did not start"), -scenario->code);
    assert_string_equal(fault.note, scenario->note);
    assert_string_equal(fault.detail, scenario->complaint);
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(scenarios)];

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[i] =
            (struct CMUnitTest){scenarios[i].name, scenario_run, NULL, NULL, (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
