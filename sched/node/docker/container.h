/* sched/node/docker/container.h: a container from before its creation to after its removal.
 *
 * Its record, the file `container` in the attempt's folder, is on the disk before the engine hears
 * of it, and is deleted only once the engine has said that it is gone. A released format: a JSON
 * object with `host`, `name` and perhaps `holder`. The working folder is the attempt's, and
 * everything here blocks. */
#pragma once

#include "sched/node/common/protocol.h"
#include "sched/node/docker/setup.h"

#define CONTAINER_ID_BYTES 65

/* A new reference; NULL if there is none. */
json_t *container_record(void);

/* Records and creates it, and starts its holder if need be. After a failure too it is to be
 * discarded. `ip` is set to the holder's. */
int container_create(const struct setup *setup, char id[CONTAINER_ID_BYTES], char ip[IP_BYTES]);

/* From the engine's description of a running container. Leaves `ip` alone if there is none. */
void container_ip_take(const json_t *description, char ip[IP_BYTES]);

/* Kills and removes it, and a holder that nobody else needs. Tries until that is done or somebody
 * deletes the record, and calls `announce`, unless NULL, when it has to wait. */
void container_discard(void (*announce)(const char *note));
