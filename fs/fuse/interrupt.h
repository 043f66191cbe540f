/* fs/fuse/interrupt.h: whether a signal that has interrupted a caller is a reason to let it go.
 *
 * The kernel does not say which signal it was, and never starts an open() again after one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the thread has no signal to take but those that end no process by default, such as
 * SIGCHLD and SIGSTOP. False if /proc does not tell. */
bool interrupt_is_harmless(pid_t pid);
