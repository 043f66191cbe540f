/* fs/cli/run/progress.h: shows a rollout on standard output.
 *
 * On a terminal that is a block which is drawn again and again, with a bar for each group. Anywhere
 * else, and while in the background, it is a plain line for each change. While the block is on the
 * screen the terminal does not echo, so erase it before the process ends or is suspended. */
#pragma once

#include <jansson.h>

#include "sched/base/text.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_BUSY, TONE_BAD, TONE_FAINT };

struct progress {
    const char *job;
    bool is_batch;
    bool is_terminal;
    bool has_color;
    bool has_unicode;
    bool is_drawn; /* The block is on the screen, below the cursor. */
    bool has_muted_echo;
    json_t *told; /* What the plain lines last said, as the keys of an object. */
};

struct progress progress_open(const char *job, bool is_batch);
void progress_close(struct progress *progress);

bool progress_is_live(const struct progress *progress);

/* `status` is the job's deployment/status.json. The bars are shown while `version` is being run. */
void progress_show(struct progress *progress, const json_t *status, int64_t version);

/* The same for the last time: the bars alone, which stay on the screen. */
void progress_finish(struct progress *progress, const json_t *status, int64_t version);

void progress_erase(struct progress *progress);

/* "JOB: TEXT", as a line that stays. */
__attribute__((format(printf, 3, 4))) void progress_say(struct progress *progress, enum tone tone,
                                                        const char *format, ...);

/* Fields of a status. What is absent or null gives "" and -1. */
const char *field_text(const json_t *object, const char *key);
int64_t field_number(const json_t *object, const char *key);
bool status_is_reverted_by_hand(const json_t *status);
