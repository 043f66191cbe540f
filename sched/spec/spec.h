/* sched/spec/spec.h: from a job file, in HCL or JSON, to a job. Pure; input never trips an
 * assertion. */
#pragma once

#include "sched/base/arena.h"
#include "sched/base/error.h"
#include "sched/base/text.h"
#include "sched/calendar/zone.h"
#include "sched/spec/hcl/host.h"
#include "sched/spec/job.h"

#define SPEC_MAX_BYTES ((size_t)1024 * 1024)

struct spec_fault {
    int line; /* Both count from 1. */
    int column;
    const char *message; /* The cause and a hint. It names fields but quotes no value. */
    const char *value; /* The offending value, printable, or NULL. As private as the text. */
};

struct spec_result {
    enum spec_verdict {
        SPEC_VALID,
        SPEC_INCOMPLETE, /* Not valid, but more text could make it so. */
        SPEC_INVALID,
    } verdict;
    const struct job_spec *spec; /* When valid. */
    /* When not valid: at least one, in the order of the text, and the errno for the write, which is
     * EINVAL, ERANGE (a count) or EFBIG. */
    const struct spec_fault *faults;
    size_t n_faults;
    int code;
    const char *file; /* The name of a file of variables, if the faults are in that. */
    const char *json; /* Instead of `spec`, from spec_inspect(). */
};

/* `job_name`, unless NULL, is the label that the job must have. The result lives in `arena` and
 * does not point into `text`. Any time_zone passes. */
struct spec_result spec_parse(struct arena *arena, struct bytes text, const char *job_name);

/* The same for a front end: a time_zone must be one that `zones` finds. */
struct spec_result spec_parse_zoned(struct arena *arena, struct bytes text, const char *job_name,
                                    const struct zone_finder *zones);

/* What an offline command adds to the text. Of several values for a variable, the last counts. */
struct spec_inputs {
    const struct hcl_host *host;
    const struct zone_finder *zones; /* NULL lets any time_zone pass. */
    const struct pair *environment; /* NOMAD_VAR_NAME as NAME. May set what is not declared. */
    size_t n_environment;
    const struct var_file {
        const char *name;
        struct bytes text; /* HCL attributes, or a JSON object. */
    } * var_files;
    size_t n_var_files;
    const struct pair *vars;
    size_t n_vars;
};

/* As spec_parse(), for any label. */
struct spec_result spec_validate(struct arena *arena, struct bytes text,
                                 const struct spec_inputs *inputs);

/* The job as Nomad's client would send it, whether or not jobfs can run it. If it can, that JSON is
 * a spec for the same job. */
struct spec_result spec_inspect(struct arena *arena, struct bytes text,
                                const struct spec_inputs *inputs);

/* Appends "FILE:LINE:COL: message\n" for each fault, with the values. */
void spec_faults_print(struct text *out, const char *file, const struct spec_result *result);

/* The job whose `json` this is, as stored by this release or an earlier one. */
int spec_load(struct arena *arena, const char *json, const struct job_spec **spec,
              struct error *err);

/* Follows a text that arrives in pieces, so that it need not be parsed again for each. */
struct spec_scanner;

struct spec_scanner *spec_scanner_new(void);
void spec_scanner_free(struct spec_scanner *scanner);

/* `text` is all that has arrived: it begins with what the previous call was given. True when
 * spec_parse() is worth calling, because the text may have become whole, or broken for good. Both
 * together cost time linear in the text, however it is cut. So it tells of each turn only once, and
 * not of every declaration among very many: remember a refusal, and parse again at the end if more
 * has arrived since. */
bool spec_scanner_advance(struct spec_scanner *scanner, struct bytes text);
