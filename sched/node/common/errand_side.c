#include "sched/node/common/errand_side.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"

void errand_tie(void)
{
    struct pollfd answer = {.fd = ERRAND_FD_ANSWER};

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (poll(&answer, 1, 0) > 0) /* The daemon had died before. */
        (void)raise(SIGTERM);
}

bool errand_receive(struct arena *arena, struct launch *launch)
{
    SCOPED_FD fd = ERRAND_FD_LAUNCH;
    off_t length = lseek(fd, 0, SEEK_END);
    sigset_t none;

    if (length <= 0 || fcntl(ERRAND_FD_ANSWER, F_SETFD, FD_CLOEXEC) < 0 || chdir("/") < 0)
        return false;
    descriptors_close_from(ERRAND_FD_END);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    errand_tie();

    char *encoded = arena_alloc(arena, (size_t)length, 1);
    return pread(fd, encoded, (size_t)length, 0) == length &&
           launch_decode(arena, (struct bytes){encoded, (size_t)length}, launch);
}

int errand_answer(const struct answer *answer)
{
    SCOPED_TEXT encoded = {0};

    answer_encode(answer, &encoded);
    return file_write_all(ERRAND_FD_ANSWER, encoded.data, encoded.length) < 0 ? EXIT_FAILURE
                                                                              : EXIT_SUCCESS;
}
