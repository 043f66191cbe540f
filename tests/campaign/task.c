/* tests/campaign/task.c: every task of the campaign. It keeps the evidence of having run.
 *
 *   campaign-task FOLDER SEATS [MILLISECONDS]
 *
 * It appends "WORD JOB INDEX ALLOC" to FOLDER/log: `start`; `done`, if it has an end; `twin` if a
 * process of its slot is still there; `crowd` if SEATS others of its job are. Without an end it
 * leaves a child in a session of its own, which has its locks too. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

static void note(const char *word)
{
    int log = open("log", O_WRONLY | O_APPEND);

    if (dprintf(log, "%s %s %s %s\n", word, variable("NOMAD_JOB_NAME"),
                variable("NOMAD_ALLOC_INDEX"), variable("NOMAD_ALLOC_ID")) < 0)
        abort();
    close(log);
}

/* Holds it until the last process of the task is gone. */
static bool lock_take(const char *owner, const char *kind, long number)
{
    char name[256];

    (void)snprintf(name, sizeof name, "%s.%s.%ld", owner, kind, number);
    return flock(open(name, O_RDONLY | O_CREAT, 0600), LOCK_EX | LOCK_NB) == 0;
}

/* One at a time, or a task could find each seat taken by somebody who has only just come. */
static bool seat_take(const char *job, long n_seats)
{
    int usher = open("log", O_RDONLY);
    bool is_seated = false;

    flock(usher, LOCK_EX);
    for (long seat = 0; seat < n_seats && !is_seated; seat++)
        is_seated = lock_take(job, "seat", seat);
    close(usher);
    return is_seated;
}

int main(int argc, char **argv)
{
    const char *run = variable("JOBFS_RUN");
    const char *job = variable(*run ? "NOMAD_JOB_PARENT_ID" : "NOMAD_JOB_NAME");

    if (argc < 3 || chdir(argv[1]) < 0)
        return EXIT_FAILURE;
    note("start");
    if (!lock_take(*run ? run : job, "slot", strtol(variable("NOMAD_ALLOC_INDEX"), NULL, 10)))
        note("twin");

    long n_seats = strtol(argv[2], NULL, 10);
    if (n_seats > 0 && !seat_take(job, n_seats))
        note("crowd");
    if (argc == 3) {
        if (fork() == 0)
            setsid();
        for (;;)
            pause();
    }
    usleep((useconds_t)strtol(argv[3], NULL, 10) * 1000);
    note("done");
    return EXIT_SUCCESS;
}
