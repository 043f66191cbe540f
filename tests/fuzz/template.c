/* Any text as a template and as a file of variables. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/template/world.h"

static void fault_check(const struct template_fault *fault)
{
    REQUIRE(fault->line >= 1 && fault->column >= 1);
    REQUIRE(fault->message[0] != '\0' && !strchr(fault->message, '\n'));
}

static void env_check(struct arena *arena, struct bytes text)
{
    struct template_fault fault;
    struct pair *pairs = NULL;
    size_t n_pairs = 0;

    if (template_parse_env(arena, text, &pairs, &n_pairs, &fault) < 0)
        fault_check(&fault);
    for (size_t i = 1; i < n_pairs; i++)
        REQUIRE(strcmp(pairs[i - 1].key, pairs[i].key) < 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA arena = {0};
    struct bytes text = {(const char *)data, size};
    struct template_options options = {.error_on_missing_key = size % 8 == 0};
    struct template_fault fault;
    struct bytes out;

    if (size > 0 && data[0] == '[') {
        options.left_delimiter = "[";
        options.right_delimiter = "]";
    }

    int rc = template_check(text, &options, &fault);
    enum template_outcome outcome =
        template_render(&arena, text, &options, &small_world, &out, &fault);

    REQUIRE(rc == 0 || outcome == TEMPLATE_FAILED);
    REQUIRE(out.length <= TEMPLATE_OUTPUT_MAX_BYTES && out.data[out.length] == '\0');
    if (outcome != TEMPLATE_RENDERED)
        fault_check(&fault);
    env_check(&arena, outcome == TEMPLATE_RENDERED ? out : text);
    return 0;
}
