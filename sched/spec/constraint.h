/* sched/spec/constraint.h: the operators of constraints and affinities. */
#pragma once

#include "sched/base/error.h"
#include "sched/spec/job.h"

/* The operands have their references resolved; NULL stands for an attribute that the node lacks.
 * Not for the distinct operators, which look at allocs. */
bool constraint_holds(enum constraint_operator op, const char *left, const char *right);

/* As a job file spells it: "=", "regexp", "distinct_hosts". */
const char *constraint_operator_name(enum constraint_operator op);

/* Takes every spelling, such as "==" and "is". */
bool constraint_operator_parse(const char *name, enum constraint_operator *op);

/* Whether `right`, as written, makes sense for the operator. The message does not quote it. */
int constraint_check_value(enum constraint_operator op, const char *right, struct error *err);
