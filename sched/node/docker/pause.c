/* sched/node/docker/pause.c: jobfs-pause, which keeps a container, and so its network, alive. */
#include <signal.h>
#include <stddef.h>

int main(void)
{
    sigset_t signals;
    int number = 0;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return sigwait(&signals, &number);
}
