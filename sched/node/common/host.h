/* sched/node/common/host.h: this host's clocks, boot and randomness. */
#pragma once

#include <stdint.h>

#define BOOT_ID_BYTES 40

int64_t host_wall_ms(void);
int64_t host_monotonic_ms(void);
uint64_t host_entropy(void);

/* Differs after each boot. Empty where /proc is not mounted. */
const char *host_boot_id(void);
