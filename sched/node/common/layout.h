/* sched/node/common/layout.h: where an alloc's files are in the state folder. A released format.
 *
 *   allocs/ID/task.TASK/N/{status,socket}     attempt N
 *   allocs/ID/task.TASK/N/cgroup              while it has a control group; see cgroup.h
 *   allocs/ID/task.TASK/N/container           while it has one; see docker/container.h
 *   allocs/ID/task.TASK/{stdout,stderr}.OFFSET
 *   allocs/ID/task.TASK/supplied              see ledger.h
 *   allocs/ID/holder.lock                     for containers that share a network
 *   allocs/ID/work/{alloc,TASK}/              all that a task may write
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

#include "sched/base/arena.h"

#define LAYOUT_ALLOCS "allocs"
#define LAYOUT_TASK_PREFIX "task."
#define LAYOUT_STATUS "status"
#define LAYOUT_SOCKET "socket"
#define LAYOUT_CGROUP "cgroup"
#define LAYOUT_CONTAINER "container"
#define LAYOUT_HOLDER_LOCK "holder.lock"
#define LAYOUT_STDOUT_PREFIX "stdout."
#define LAYOUT_STDERR_PREFIX "stderr."
#define LAYOUT_SUPPLIED "supplied"
#define LAYOUT_WORK "work"
#define LAYOUT_SHARED "alloc"

#define MODE_PRIVATE 0700
#define MODE_PASSABLE 0711 /* Tasks pass through to their own folders, and can list nothing. */

/* Whether a task of this name would have folders of its own. */
bool layout_fits_task(const char *task);

const char *layout_allocs(struct arena *arena, const char *state_dir);
const char *layout_alloc(struct arena *arena, const char *state_dir, const char *alloc_id);

/* These two take the result of layout_alloc(). `name` is a task's, or LAYOUT_SHARED. */
const char *layout_records(struct arena *arena, const char *alloc_folder, const char *task);
const char *layout_work(struct arena *arena, const char *alloc_folder, const char *name);

/* These two take the result of layout_records(). */
const char *layout_attempt(struct arena *arena, const char *records, int64_t attempt);
const char *layout_log(struct arena *arena, const char *records, const char *prefix,
                       int64_t offset);

/* The folders of all attempts that are on the disk, of all tasks. */
const char **layout_list_attempts(struct arena *arena, const char *alloc_folder,
                                  size_t *n_attempts);

/* The socket of the attempt whose folder is open, however long that folder's path is. */
struct sockaddr_un layout_socket(int attempt_folder);

/* Whether the attempt whose folder is open may still have a container. */
bool layout_has_container(int attempt_folder);

/* The path of another of jobfs's programs: beside the one that is running, even if an upgrade has
 * deleted that, unless a folder has been named. That name is borrowed for good. */
void layout_programs_are_in(const char *folder);
const char *layout_program(struct arena *arena, const char *name);
