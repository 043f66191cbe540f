/* sched/node/docker/frames.h: takes apart the stream in which an engine sends stdout and stderr.
 *
 * Each frame has a head of 8 bytes: its stream, three zeroes, and its length in network order. */
#pragma once

#include "sched/base/text.h"

#define FRAME_HEAD_BYTES 8

/* Zeroed at the start of a stream. */
struct frames {
    unsigned char head[FRAME_HEAD_BYTES];
    size_t head_bytes;
    size_t left_bytes;
};

/* Takes the next piece of output off `input`. False once that is used up. */
bool frames_next(struct frames *frames, struct bytes *input, struct bytes *piece, bool *is_stderr);
