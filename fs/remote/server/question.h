/* fs/remote/server/question.h: one request of protocol.h, and its answer. */
#pragma once

#include <microhttpd.h>

#include "sched/base/error.h"
#include "sched/node/common/logs.h"

/* It borrows from its connection. */
struct question {
    const char *node;
    struct log_name log;
    int64_t offset;
    int64_t size;
    int64_t n_lines;
    int64_t after; /* -1 if it is to be answered at once. */
};

/* Fills in all but the log's `state_dir`. The names are then safe to make a path of. */
int question_parse(struct MHD_Connection *connection, struct question *question, struct error *err);

/* Appends the body of a 200. */
int question_answer(const struct question *question, struct text *body, struct error *err);
