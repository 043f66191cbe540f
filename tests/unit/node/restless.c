/* tests/unit/node/restless.c: a task that is hard to catch. It ignores the polite signals, and its
 * worker forks, exits and takes a new session without pause, adding a byte to FILE each time. It
 * gives up after two minutes, so that a failed test leaves nothing running for long. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LIFETIME_S 120

int main(int argc, char **argv)
{
    int fd = argc == 2 ? open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0644) : -1;
    time_t until = time(NULL) + LIFETIME_S;

    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    puts("up");
    fflush(stdout);
    if (fork() != 0)
        return (int)sleep(LIFETIME_S);
    while (time(NULL) < until && write(fd, ".", 1) == 1) {
        if (fork() > 0)
            _exit(0);
        setsid();
    }
    return 0;
}
