/* tests/bench/latency.c: how long from writing a spec until its task runs, beside the floor: one
 * fsync and one posix_spawn. The two take turns, so that a busy machine slows both.
 *
 *     bench-latency JOBS_FOLDER SCRATCH_FOLDER ROUNDS
 *
 * Prints "FLOOR_US JOBFS_US" for each round. The task of both is this program, started as
 * `bench-latency --stamp FIFO`: it sends the time at which it began, and waits to be stopped. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_MS 30000
#define QUIET_US 30000 /* Before each measurement, for the last one's aftermath to pass. */

#define SPEC_FORMAT                             \
    "job \"%s\" {\n"                            \
    "  group \"main\" {\n"                      \
    "    task \"app\" {\n"                      \
    "      driver = \"raw_exec\"\n"             \
    "      config {\n"                          \
    "        command = \"%s\"\n"                \
    "        args    = [\"--stamp\", \"%s\"]\n" \
    "      }\n"                                 \
    "    }\n"                                   \
    "  }\n"                                     \
    "}\n"

struct bench {
    char program[PATH_MAX];
    char fifo_path[PATH_MAX];
    int fifo;
    int jobs;
    int journal;
};

static void require(bool succeeded, const char *action)
{
    if (!succeeded)
        err(1, "cannot %s", action);
}

static int64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int stamp_send(const char *fifo_path)
{
    int64_t began_us = now_us();
    int fifo = open(fifo_path, O_WRONLY);

    require(write(fifo, &began_us, sizeof began_us) == sizeof began_us, "send the time");
    return pause();
}

static int64_t stamp_receive(const struct bench *bench)
{
    int64_t began_us = 0;

    if (poll(&(struct pollfd){.fd = bench->fifo, .events = POLLIN}, 1, PATIENCE_MS) != 1)
        errx(1, "the task did not start");
    require(read(bench->fifo, &began_us, sizeof began_us) == sizeof began_us, "read the time");
    return began_us;
}

/* Overwrites a block, which is the cheapest write that can be synced. */
static int64_t floor_measure(struct bench *bench)
{
    char *arguments[] = {bench->program, "--stamp", bench->fifo_path, NULL};
    pid_t task = 0;

    usleep(QUIET_US);
    int64_t start_us = now_us();
    require(pwrite(bench->journal, &start_us, sizeof start_us, 0) > 0 && fsync(bench->journal) == 0,
            "sync");
    require(posix_spawn(&task, bench->program, NULL, NULL, arguments, environ) == 0, "spawn");

    int64_t elapsed_us = stamp_receive(bench) - start_us;
    kill(task, SIGKILL);
    waitpid(task, NULL, 0);
    return elapsed_us;
}

static int64_t jobfs_measure(const struct bench *bench, long round)
{
    char name[32];
    char path[64];

    snprintf(name, sizeof name, "latency-%ld", round);
    snprintf(path, sizeof path, "%s/spec", name);
    require(mkdirat(bench->jobs, name, 0755) == 0, "make a job");

    usleep(QUIET_US);
    int64_t start_us = now_us();
    int spec = openat(bench->jobs, path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    require(dprintf(spec, SPEC_FORMAT, name, bench->program, bench->fifo_path) > 0 &&
                close(spec) == 0,
            "write a spec");

    int64_t elapsed_us = stamp_receive(bench) - start_us;
    require(unlinkat(bench->jobs, name, AT_REMOVEDIR) == 0, "remove a job");
    return elapsed_us;
}

int main(int argc, char **argv)
{
    static struct bench bench;

    if (argc == 3 && strcmp(argv[1], "--stamp") == 0)
        return stamp_send(argv[2]);
    if (argc != 4)
        errx(2, "usage: %s JOBS_FOLDER SCRATCH_FOLDER ROUNDS", argv[0]);

    snprintf(bench.fifo_path, sizeof bench.fifo_path, "%s/stamps", argv[2]);
    require(realpath("/proc/self/exe", bench.program) && mkfifo(bench.fifo_path, 0600) == 0,
            "make a FIFO");
    bench.fifo = open(bench.fifo_path, O_RDWR | O_CLOEXEC);
    bench.jobs = open(argv[1], O_PATH | O_CLOEXEC);
    require(chdir(argv[2]) == 0, "enter the scratch folder");
    bench.journal = open("journal", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(bench.fifo >= 0 && bench.jobs >= 0 && bench.journal >= 0, "open the folders");

    for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
        int64_t floor_us = floor_measure(&bench);

        printf("%" PRId64 " %" PRId64 "\n", floor_us, jobfs_measure(&bench, round));
    }
    return 0;
}
