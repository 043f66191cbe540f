#include "sched/node/docker/frames.h"

#include <limits.h>

#define FRAME_STDOUT 1
#define LENGTH_AT 4

static struct bytes bytes_take(struct bytes *input, size_t wanted)
{
    struct bytes taken = {input->data, wanted < input->length ? wanted : input->length};

    *input = (struct bytes){input->data + taken.length, input->length - taken.length};
    return taken;
}

bool frames_next(struct frames *frames, struct bytes *input, struct bytes *piece, bool *is_stderr)
{
    while (input->length > 0 && frames->left_bytes == 0) {
        frames->head[frames->head_bytes++] = (unsigned char)*bytes_take(input, 1).data;
        if (frames->head_bytes < FRAME_HEAD_BYTES)
            continue;
        frames->head_bytes = 0;
        for (size_t i = LENGTH_AT; i < FRAME_HEAD_BYTES; i++)
            frames->left_bytes = frames->left_bytes << CHAR_BIT | frames->head[i];
    }
    *piece = bytes_take(input, frames->left_bytes);
    *is_stderr = frames->head[0] > FRAME_STDOUT;
    frames->left_bytes -= piece->length;
    return piece->length > 0;
}
