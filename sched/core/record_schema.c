#include "sched/core/record_schema.h"

#include <string.h>

#include "sched/core/record.h"

/* Each table is written with RECORD defined as its struct. A field is stored under its C name. */
/* clang-format off */
#define FIELD(type_, member) .name = #member, .type = (type_), .offset = offsetof(RECORD, member)
#define BOOL(member) {FIELD(FIELD_BOOL, member)}
#define INT(member) {FIELD(FIELD_INT, member)}
#define UINT32(member) {FIELD(FIELD_UINT32, member)}
#define UID(member) {FIELD(FIELD_UID, member)}
#define GID(member) {FIELD(FIELD_GID, member)}
#define INT64(member) {FIELD(FIELD_INT64, member)}
#define STRING(member) {FIELD(FIELD_STRING, member)}
#define OPTIONAL_STRING(member) {FIELD(FIELD_OPTIONAL_STRING, member)}
#define BYTES(member) {FIELD(FIELD_BYTES, member)}
#define ENUM(member, ...) \
    {FIELD(FIELD_ENUM, member), .words = (const char *const[]){__VA_ARGS__, NULL}}
#define STRUCT(member, shape_) {FIELD(FIELD_STRUCT, member), .shape = &(shape_)}
#define ARRAY(member, shape_) \
    {FIELD(FIELD_ARRAY, member), .count_offset = offsetof(RECORD, n_##member), .shape = &(shape_)}
#define SHAPE(...) {sizeof(RECORD), (const struct field[]){__VA_ARGS__, {0}}}
#define OWNED(record, uid) offsetof(struct record, owner), offsetof(struct record, uid)
/* clang-format on */

#define RECORD struct pair
static const struct shape pair_shape = SHAPE(STRING(key), STRING(value));
#undef RECORD

#define RECORD struct resources
static const struct shape resources_shape = SHAPE(INT64(cpu_mhz), INT64(memory_mb));
#undef RECORD

#define RECORD struct tail
static const struct shape tail_shape = SHAPE(INT64(offset), BYTES(bytes));
#undef RECORD

#define RECORD struct file_attrs
static const struct shape file_attrs_shape =
    SHAPE(UINT32(mode), UID(uid), GID(gid), INT64(mtime_ns));
#undef RECORD

#define RECORD struct folder_attrs
static const struct shape folder_attrs_shape =
    SHAPE(UINT32(own_mask), STRUCT(own, file_attrs_shape));
#undef RECORD

#define RECORD struct control_file
static const struct shape control_file_shape =
    SHAPE(BOOL(exists), BYTES(text), STRUCT(attrs, file_attrs_shape));
#undef RECORD

#define RECORD struct text_record
static const struct shape text_record_shape = SHAPE(BYTES(text));
#undef RECORD

#define RECORD struct spec_record
static const struct shape spec_record_shape = SHAPE(STRING(json));
#undef RECORD

#define RECORD struct name_claim
static const struct shape name_claim_shape = SHAPE(STRING(job_id));
#undef RECORD

#define RECORD struct version
static const struct shape version_shape =
    SHAPE(INT(number), STRING(key), INT64(created_at_ms), STRING(author), INT64(goal), INT64(run));
#undef RECORD

#define RECORD struct group_intent
static const struct shape group_intent_shape =
    SHAPE(STRING(name), INT(count), STRUCT(file, control_file_shape), INT64(scaled_at_revision),
          STRUCT(folder, folder_attrs_shape));
#undef RECORD

#define RECORD struct goal
static const struct shape goal_shape =
    SHAPE(INT64(number), INT64(revision), INT(version), INT64(run), INT64(rerun), BOOL(is_revert));
#undef RECORD

#define RECORD struct request
static const struct shape request_shape = SHAPE(
    INT64(serial), ENUM(kind, "promote", "fail", "retry", "supersede", "restart", "signal", "stop"),
    INT64(goal), OPTIONAL_STRING(group), OPTIONAL_STRING(alloc_id), OPTIONAL_STRING(task),
    INT(signal));
#undef RECORD

#define RECORD struct secret_file
static const struct shape secret_file_shape =
    SHAPE(STRING(name), STRING(text_key), STRUCT(attrs, file_attrs_shape));
#undef RECORD

#define RECORD struct intent
static const struct shape intent_shape = SHAPE(
    STRING(id), STRING(name), STRUCT(directory, file_attrs_shape), STRING(owner), INT64(revision),
    INT64(spec_revision), OPTIONAL_STRING(text_key), STRUCT(spec_attrs, file_attrs_shape),
    ARRAY(versions, version_shape), STRUCT(goal, goal_shape), ARRAY(groups, group_intent_shape),
    STRUCT(early_count, control_file_shape), ARRAY(secrets, secret_file_shape),
    INT64(secrets_revision), STRUCT(paused, control_file_shape), INT64(paused_at_ms),
    INT64(paused_total_ms), INT64(held_until_ms), ARRAY(requests, request_shape),
    INT64(last_request), INT64(restart_round), INT64(removed_at_ms),
    STRUCT(groups_folder, folder_attrs_shape), STRUCT(secrets_folder, folder_attrs_shape));
#undef RECORD

#define RECORD struct refusal
static const struct shape refusal_shape =
    SHAPE(STRING(file), INT(code), STRING(message), STRING(author), INT64(at_ms));
#undef RECORD

#define RECORD struct watch_note
static const struct shape watch_note_shape =
    SHAPE(STRING(folder), STRING(file), INT64(identity), STRING(digest), UID(uid), STRING(owner),
          STRING(job_id), OPTIONAL_STRING(made_for));
#undef RECORD

#define RECORD struct event_batch
static const struct shape event_batch_shape = SHAPE(OPTIONAL_STRING(job_id), STRING(lines));
#undef RECORD

#define RECORD struct node_meta
static const struct shape node_meta_shape = SHAPE(STRING(key), STRUCT(file, control_file_shape));
#undef RECORD

#define RECORD struct node_intent
static const struct shape node_intent_shape =
    SHAPE(ARRAY(meta, node_meta_shape), STRUCT(cordoned, control_file_shape),
          STRUCT(drain, control_file_shape), INT64(drain_deadline_at_ms));
#undef RECORD

#define RECORD struct run_count
static const struct shape run_count_shape = SHAPE(STRING(group), INT(count));
#undef RECORD

#define RECORD struct run_record
static const struct shape run_record_shape =
    SHAPE(STRING(id), STRING(name), INT64(serial), INT64(created_at_ms), OPTIONAL_STRING(author),
          INT64(tick_at_ms), BOOL(is_named), ARRAY(meta, pair_shape), OPTIONAL_STRING(payload_key),
          INT64(payload_bytes), BOOL(is_canceled),
          ENUM(state, "queued", "begun", "complete", "failed", "canceled"), INT(version),
          ARRAY(counts, run_count_shape), INT64(began_at_ms), INT64(ended_at_ms), INT64(end_serial),
          OPTIONAL_STRING(failure), INT(exit_code), BOOL(is_archived));
#undef RECORD

#define RECORD struct group_progress
static const struct shape group_progress_shape =
    SHAPE(STRING(name), INT(count), ENUM(canaries, "unused", "running", "promoted"),
          INT(least_count), INT(base_version), INT64(deadline_at_ms), INT64(renewed_for_ms),
          INT(n_blocked), OPTIONAL_STRING(blocked_reason));
#undef RECORD

#define RECORD struct outcome
static const struct shape outcome_shape =
    SHAPE(INT(version), INT64(goal), OPTIONAL_STRING(failure), BOOL(is_provisional));
#undef RECORD

#define RECORD struct deployment
static const struct shape deployment_shape =
    SHAPE(INT64(goal), INT(version), INT64(run), ENUM(state, "running", "succeeded", "failed"),
          BOOL(is_revert), BOOL(failed_by_hand), OPTIONAL_STRING(failure), INT(stable_version),
          INT64(last_request), ARRAY(groups, group_progress_shape), ARRAY(outcomes, outcome_shape),
          INT64(cleared_goal), OPTIONAL_STRING(awaited), INT64(n_begun), INT64(ticked_until_ms),
          BOOL(was_paused), OPTIONAL_STRING(skip_reason), INT64(skip_serial));
#undef RECORD

#define RECORD struct order
static const struct shape order_shape =
    SHAPE(INT64(edition), ENUM(kind, "restart", "signal"), OPTIONAL_STRING(task), INT(signal));
#undef RECORD

#define RECORD struct reschedule_event
static const struct shape reschedule_event_shape = SHAPE(INT64(failed_at_ms), INT64(delay_ms));
#undef RECORD

#define RECORD struct port_grant
static const struct shape port_grant_shape =
    SHAPE(STRING(label), OPTIONAL_STRING(task), INT(number), BOOL(is_shared));
#undef RECORD

#define RECORD struct assignment
static const struct shape assignment_shape =
    SHAPE(STRING(id), STRING(job_id), STRING(group), INT(index), STRING(node), INT64(serial),
          INT64(edition), INT64(created_at_ms), INT(version), INT64(goal), INT64(run),
          STRUCT(resources, resources_shape), ARRAY(ports, port_grant_shape), STRING(owner),
          UID(uid), GID(gid), INT64(min_healthy_time_ms), INT64(healthy_deadline_ms),
          BOOL(ignores_checks), ENUM(desire, "reserve", "run", "finish", "freeze", "stop"),
          ENUM(stop_cause, "none", "scaled", "updated", "paused", "removed", "preempted", "drained",
               "lost", "requested", "superseded", "canary"),
          OPTIONAL_STRING(stop_note), INT64(stopped_at_ms), ARRAY(orders, order_shape),
          INT64(restart_edition), BOOL(is_canary), BOOL(is_update), BOOL(is_repair),
          BOOL(is_migration), BOOL(is_forgiven), INT(failures_excused), INT64(restarted_at_ms),
          BOOL(is_late), ENUM(refresh, "none", "of-unhealthy", "of-healthy"), INT64(last_request),
          INT64(restart_round), ARRAY(reschedules, reschedule_event_shape));
#undef RECORD

#define RECORD struct task_report
static const struct shape task_report_shape = SHAPE(
    STRING(name), ENUM(state, "pending", "running", "frozen", "restarting", "stopping", "dead"),
    BOOL(failed), BOOL(completed), OPTIONAL_STRING(activity), BOOL(is_stale), INT(attempt),
    INT(pid), INT64(started_at_ms), INT64(frozen_ms), INT(n_failures), INT64(exited_at_ms),
    INT(exit_code), INT(exit_signal), OPTIONAL_STRING(exit_note), INT64(restart_at_ms),
    INT64(window_started_at_ms), INT(window_attempts), OPTIONAL_STRING(address),
    BOOL(has_old_address));
#undef RECORD

#define RECORD struct check_report
static const struct shape check_report_shape =
    SHAPE(STRING(name), ENUM(state, "pending", "passing", "warning", "critical"),
          OPTIONAL_STRING(note), OPTIONAL_STRING(output));
#undef RECORD

#define RECORD struct tag
static const struct shape tag_shape = SHAPE(STRING(text));
#undef RECORD

#define RECORD struct service_report
static const struct shape service_report_shape =
    SHAPE(STRING(name), STRING(address), INT(port), ARRAY(tags, tag_shape), ARRAY(meta, pair_shape),
          BOOL(is_up), BOOL(was_healthy), INT64(away_since_ms), ARRAY(checks, check_report_shape));
#undef RECORD

#define RECORD struct report
static const struct shape report_shape =
    SHAPE(STRING(id), INT64(edition), INT(version),
          ENUM(state, "pending", "running", "held", "stopping", "complete", "failed", "stopped"),
          OPTIONAL_STRING(failure), INT64(started_at_ms), INT64(ended_at_ms), BOOL(healthy),
          INT64(first_healthy_at_ms), BOOL(overdue), BOOL(ran_too_long), BOOL(is_unaccounted),
          INT64(frozen_at_ms), INT64(frozen_total_ms), INT64(secrets_revision),
          ARRAY(tasks, task_report_shape), ARRAY(services, service_report_shape),
          STRUCT(events, tail_shape));
#undef RECORD

#define RECORD struct owner_answer
static const struct shape owner_answer_shape = SHAPE(UID(uid), BOOL(exists));
#undef RECORD

#define RECORD struct task_user_answer
static const struct shape task_user_answer_shape = SHAPE(STRING(user), BOOL(exists));
#undef RECORD

#define RECORD struct node_users
static const struct shape node_users_shape =
    SHAPE(BOOL(is_told), UID(sole_uid), ARRAY(owners, owner_answer_shape),
          ARRAY(task_users, task_user_answer_shape));
#undef RECORD

#define RECORD struct node_facts
static const struct shape node_facts_shape =
    SHAPE(STRING(name), STRING(id), STRING(datacenter), STRING(node_class), STRING(pool),
          STRUCT(capacity, resources_shape), ARRAY(attributes, pair_shape), ARRAY(meta, pair_shape),
          ARRAY(volumes, pair_shape), OPTIONAL_STRING(docker_fault), OPTIONAL_STRING(limits_fault),
          OPTIONAL_STRING(log_address), STRUCT(users, node_users_shape), INT64(silent_since_ms));
#undef RECORD

#define RECORD struct restore_record
static const struct shape restore_shape =
    SHAPE(BOOL(is_unfinished), INT64(taken_at_ms), INT64(revision_base));
#undef RECORD

#define RECORD struct cluster_record
static const struct shape cluster_shape = SHAPE(STRING(id));
#undef RECORD

#define RECORD struct presence
static const struct shape presence_shape =
    SHAPE(STRING(name), STRING(node_id), STRING(place), STRING(session), BOOL(has_left));
#undef RECORD

const struct record_type record_types[N_RECORD_KINDS] = {
    [RECORD_CLUSTER] = {"cluster", &cluster_shape},
    [RECORD_LEADER] = {"leader", &presence_shape},
    [RECORD_PRESENCE] = {"presence", &presence_shape},
    [RECORD_RESTORE] = {"restore", &restore_shape},
    [RECORD_NODE_FACTS] = {"node", &node_facts_shape},
    [RECORD_NODE_INTENT] = {"node-intent", &node_intent_shape},
    [RECORD_TEXT] = {"text", &text_record_shape},
    [RECORD_SPEC] = {"spec", &spec_record_shape},
    [RECORD_NAME_CLAIM] = {"name", &name_claim_shape},
    [RECORD_INTENT] = {"job", &intent_shape, OWNED(intent, directory.uid)},
    [RECORD_RUN] = {"run", &run_record_shape},
    [RECORD_DEPLOYMENT] = {"deployment", &deployment_shape},
    [RECORD_ASSIGNMENT] = {"alloc", &assignment_shape, OWNED(assignment, uid)},
    [RECORD_REPORT] = {"report", &report_shape},
    [RECORD_REFUSAL] = {"refusal", &refusal_shape},
    [RECORD_WATCH_NOTE] = {"watched", &watch_note_shape, OWNED(watch_note, uid)},
    [RECORD_EVENTS] = {"events", &event_batch_shape},
};

const char *record_kind_name(enum record_kind kind)
{
    return record_types[kind].name;
}

bool record_kind_parse(const char *name, enum record_kind *kind)
{
    for (*kind = 0; *kind < N_RECORD_KINDS; ++*kind)
        if (strcmp(record_types[*kind].name, name) == 0)
            return true;
    return false;
}
