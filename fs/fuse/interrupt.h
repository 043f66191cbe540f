/* fs/fuse/interrupt.h: what signals have done to a caller, as far as /proc tells.
 *
 * The kernel does not say which signal has interrupted a request, and never starts an open() again
 * after one. Nor does it tell the close of a writer that is done from that of one that was killed.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False if /proc is missing, or is that of another pid namespace and would describe strangers. */
bool proc_is_ours(void);

/* Whether the thread has no signal to take but those that end no process by default, such as
 * SIGCHLD and SIGSTOP. False if /proc does not tell. */
bool interrupt_is_harmless(pid_t pid);

/* The signal that is ending a thread which waits for its flush; 0 if none is, or /proc does not
 * tell. */
int interrupt_fatal_signal(pid_t pid);
