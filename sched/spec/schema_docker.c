/* The config block of the docker driver. A row's key is its name. */
#include "sched/spec/schema_rows.h"

static const struct field docker_fields[] = {
    {"image", "image", FIELD_STRING, .flags = REQUIRED},
    {"command", "command", GIVEN(STRING)},
    {"args", "args", GIVEN(STRINGS)},
};

const struct block docker_config_block = {docker_fields, COUNT_OF(docker_fields), NULL, NULL};
