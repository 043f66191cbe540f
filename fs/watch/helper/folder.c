/* When to scan. Events only say that it is time: each scan reads all, so none can be missed. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "fs/watch/helper/helper.h"
#include "fs/watch/helper/scan.h"
#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/host.h"

#define SETTLE_MS 25 /* A scan waits for this much quiet, */
#define SETTLE_MAX_MS 250 /* and no longer than this. */

/* A close is told just before the file counts as closed, so a busy one gets some more looks. */
#define RECHECK_FIRST_MS 50
#define RECHECK_LAST_MS 3200

/* For when the system has no inotify watch to spare. */
#define FALLBACK_MS SECOND_MS
#define FALLBACK_REST_FACTOR 20 /* And at least this many times as long as the scan took. */

struct pace {
    int64_t due_at_ms;
    int64_t overdue_at_ms;
    int64_t recheck_ms;
};

static void listing_send(const struct listing *listing)
{
    SCOPED_TEXT encoded = {0};

    listing_encode(listing, &encoded);
    if (file_write_all(STDIN_FILENO, encoded.data, encoded.length) < 0)
        _exit(EXIT_FAILURE);
}

static void scan_and_send(struct scanner *scanner, struct pace *pace)
{
    SCOPED_ARENA arena = {0};
    int64_t begun_at_ms = host_monotonic_ms();
    struct listing listing = scanner_scan(scanner, &arena);
    bool is_busy = false;

    listing_send(&listing);
    for (size_t i = 0; i < listing.n_files; i++)
        is_busy |= listing.files[i].facts.is_busy;
    pace->due_at_ms = pace->overdue_at_ms = TIME_NEVER;
    if (scanner->lookout.fault) {
        pace->due_at_ms =
            host_monotonic_ms() +
            MAX(FALLBACK_MS, (host_monotonic_ms() - begun_at_ms) * FALLBACK_REST_FACTOR);
    } else if (is_busy && pace->recheck_ms <= RECHECK_LAST_MS) {
        pace->due_at_ms = host_monotonic_ms() + pace->recheck_ms;
        pace->recheck_ms *= 2;
    }
}

static void pace_note_event(struct pace *pace)
{
    pace->overdue_at_ms = MIN(pace->overdue_at_ms, host_monotonic_ms() + SETTLE_MAX_MS);
    pace->due_at_ms = MIN(pace->overdue_at_ms, host_monotonic_ms() + SETTLE_MS);
    pace->recheck_ms = RECHECK_FIRST_MS;
}

static int pace_timeout_ms(const struct pace *pace)
{
    int64_t left_ms = pace->due_at_ms - host_monotonic_ms();

    return pace->due_at_ms == TIME_NEVER ? -1 : (int)MAX(left_ms, 0);
}

static void serve(struct scanner *scanner)
{
    struct pace pace = {0, TIME_NEVER, RECHECK_FIRST_MS};
    char requests[64];

    for (;;) {
        struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0},
                                   {scanner->lookout.inotify, POLLIN, 0}};

        poll(sources, COUNT_OF(sources), pace_timeout_ms(&pace));
        if (sources[0].revents && read(STDIN_FILENO, requests, sizeof requests) <= 0)
            return;
        if (lookout_read(&scanner->lookout) || sources[0].revents)
            pace_note_event(&pace);
        if (pace.due_at_ms <= host_monotonic_ms())
            scan_and_send(scanner, &pace);
    }
}

int folder_main(const char *folder, const char *mount, const char *group)
{
    struct scanner scanner = {folder, mount, group != NULL,
                              .gid = group ? (gid_t)strtoul(group, NULL, 10) : 0,
                              .lookout.inotify = -1};

    signal(SIGIO, SIG_IGN); /* Which a writer's open sends to the holder of a lease. */
    serve(&scanner);
    _exit(EXIT_SUCCESS);
}
