/* sched/spec/builder.h: what the files behind build.h share. Results live in the builder's arena.
 */
#pragma once

#include "sched/spec/build.h"

struct builder {
    struct arena *arena;
    struct view job;
    bool has_unknown_word;
    const char **warnings;
    size_t n_warnings;
};

const char *string_build(struct builder *builder, struct view view, const char *name);
const char *string_or_null_build(struct builder *builder, struct view view, const char *name);
const char *const *strings_build(struct builder *builder, struct view view, const char *name,
                                 size_t *n_strings);
const struct pair *pairs_build(struct builder *builder, struct view view, const char *name,
                               size_t *n_pairs);

/* build_placement.c: the constraints, affinities and spreads of the job, the group and its tasks.
 */
void placement_build(struct builder *builder, struct group_spec *spec, struct view group);

/* build_network.c: the group's ports, with those of its tasks. */
void network_build(struct builder *builder, struct group_spec *spec, struct view group);
/* A new reference to a docker task's config, with what its group's network says of names. */
json_t *config_with_network(struct view config, struct view group);

/* build_services.c: the group's services and checks, with those of its tasks. */
void services_build(struct builder *builder, struct group_spec *spec, struct view group);

/* build_runs.c: the job's periodic, parameterized and depends_on, and a task's dispatch_payload. */
void runs_build(struct builder *builder, struct job_spec *spec);
const char *payload_file_build(struct builder *builder, struct view task);

/* build_files.c: the task's artifacts, templates and mounts, and the group's volumes. */
void files_build(struct builder *builder, struct task_spec *spec, struct view task,
                 struct view group);
void volumes_build(struct builder *builder, struct group_spec *spec, struct view group);
