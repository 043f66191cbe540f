#include <errno.h>

#include "store/backend.h"

int store_open_etcd(uv_loop_t *loop, const struct etcd_config *config,
                    const struct store_owner *owner, struct store **store, struct store_error *err)
{
    (void)loop, (void)config, (void)owner, (void)store;
    return store_error_set(err, ENOSYS, "this build cannot use etcd");
}
