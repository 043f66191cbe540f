/* sched/base/signals.h: signals by name. */
#pragma once

/* "SIGHUP", "HUP" or "hup"; 0 for anything else. */
int signal_parse(const char *name);

/* "SIGHUP"; "an unnamed signal" for a number without a name. */
const char *signal_name(int number);
