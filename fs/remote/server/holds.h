/* fs/remote/server/holds.h: connections that are suspended until a log grows. */
#pragma once

#include "fs/remote/server/question.h"

/* To poll for; -1 if the system has no inotify instance to spare. */
int holds_open(void);

/* Suspends the connection unless the log's end already differs from `after`. Borrows the question
 * until the connection is resumed. */
bool holds_add(struct MHD_Connection *connection, const struct question *question);

/* Resumes those whose log has grown or whose time is up. Returns the milliseconds until it should
 * be called again: 0 if it has resumed any, and -1 if there are none. */
int holds_review(void);
