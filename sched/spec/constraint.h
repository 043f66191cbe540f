/* sched/spec/constraint.h: the operators of constraints and affinities. */
#pragma once

#include "sched/spec/job.h"

/* The operands have their references resolved; NULL stands for an attribute that the node lacks.
 * Not for the distinct operators, which look at allocs. */
bool constraint_holds(enum constraint_operator op, const char *left, const char *right);

/* As a job file spells it: "=", "regexp", "distinct_hosts". */
const char *constraint_operator_name(enum constraint_operator op);
