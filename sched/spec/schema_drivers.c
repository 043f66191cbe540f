/* The config blocks of the drivers that run a command of the node. */
#include "sched/spec/schema_rows.h"

/* clang-format off */
#define COMMAND_FIELDS                                                     \
    {"command", "command", FIELD_STRING, .flags = REQUIRED | UNCONVERTED}, \
    {"args", "args", FIELD_STRINGS, .flags = UNCONVERTED},                 \
    {"work_dir", "work_dir", FIELD_STRING, .flags = UNCONVERTED}
/* clang-format on */
#define NAMESPACE_MODE \
    FIELD_STRING, .flags = BLANK, .fallback = "private", CHOICES("private", "host")
#define OWN_CGROUP REFUSED_IF_SET("each task has a cgroup of its own")

static const struct field raw_exec_fields[] = {
    COMMAND_FIELDS,
    {"cgroup_v1_override", "cgroup_v1_override", FIELD_MAP, OWN_CGROUP},
    {"cgroup_v2_override", "cgroup_v2_override", FIELD_STRING, OWN_CGROUP},
    {"denied_envvars", "denied_envvars", FIELD_STRINGS, REFUSED_IF_SET(NULL)},
    {"oom_score_adj", "oom_score_adj", FIELD_INT, REFUSED_IF_SET(NULL)},
};

const struct block raw_exec_config_block = {raw_exec_fields, COUNT_OF(raw_exec_fields), NULL, NULL};

static const struct field exec_fields[] = {
    COMMAND_FIELDS,
    {"pid_mode", "pid_mode", NAMESPACE_MODE},
    {"ipc_mode", "ipc_mode", NAMESPACE_MODE},
    {"cap_drop", "cap_drop", FIELD_STRINGS, WARNING("an exec task has no capabilities")},
    {"cap_add", "cap_add", FIELD_STRINGS, REFUSED_IF_SET("an exec task has no capabilities")},
};

const struct block exec_config_block = {exec_fields, COUNT_OF(exec_fields), NULL, NULL};
