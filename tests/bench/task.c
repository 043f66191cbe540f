/* tests/bench/task.c: what every contender runs. It says when it began, logs a line, and waits.
 *
 *   bench-task FIFO TAG */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* As compare/stamps.py reads it. A pipe keeps so short a write whole. */
struct stamp {
    int64_t began_ns;
    int32_t pid;
    int32_t tag;
};

int main(int argc, char **argv)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    if (argc != 3)
        errx(2, "usage: %s FIFO TAG", argv[0]);

    struct stamp stamp = {
        .began_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec,
        .pid = getpid(),
        .tag = (int32_t)strtol(argv[2], NULL, 10),
    };
    int fifo = open(argv[1], O_WRONLY | O_CLOEXEC);
    if (fifo < 0 || write(fifo, &stamp, sizeof stamp) < 0)
        err(1, "cannot write to %s", argv[1]);
    close(fifo);

    puts("running");
    fflush(stdout);
    for (;;)
        pause();
}
