/* Finds out which node this daemon is, and refuses a start that would cost tasks their lives: a
 * node kills what its store does not know. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "sched/engine/internal.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

int naming_read(struct engine *engine, struct error *err)
{
    int rc = identity_read(&engine->arena, engine->state_dir, &engine->identity, err);

    if (rc < 0 || engine_is_clustered(engine) || !engine->identity.cluster)
        return rc;
    return error_set(err, EINVAL,
                     "the state folder %s is that of the node %s in a cluster; pass --etcd, or to "
                     "use it alone delete %s/" IDENTITY_FILE,
                     engine->state_dir, engine->identity.name, engine->state_dir);
}

/* The node that this state folder has been, if the store knows it. A restored store may have many.
 */
static const struct node *former_node(const struct engine *engine)
{
    const struct identity *identity = &engine->identity;
    const struct node *nodes = engine->model->nodes;
    const struct node *node = identity->name ? model_node(engine->model, identity->name) : NULL;

    if (engine_is_clustered(engine))
        return node && strcmp(node->facts->id, identity->id) == 0 ? node : NULL;
    return node || HASH_COUNT(nodes) != 1 ? node : nodes;
}

static bool state_dir_has_allocs(const struct engine *engine)
{
    SCOPED_ARENA arena = {0};
    size_t n_allocs = 0;

    folder_names(&arena, AT_FDCWD, layout_allocs(&arena, engine->state_dir), &n_allocs);
    return n_allocs > 0;
}

/* Under a new name it is a new node, which also sets apart hosts that were cloned from one image.
 */
static int naming_enrol(struct engine *engine, bool is_known, struct error *err)
{
    struct identity *identity = &engine->identity;
    const struct cluster_record *cluster = engine->model->cluster;

    if (!is_known && !(cluster && string_equal(cluster->id, identity->cluster)) &&
        state_dir_has_allocs(engine))
        return error_set(err, EEXIST,
                         "the state folder %s has allocs of %s, which the cluster at the prefix %s "
                         "does not know and would kill; check --etcd and --etcd-prefix, bring them "
                         "along with `jobfs backup` and `jobfs restore`, or choose another "
                         "--state-dir",
                         engine->state_dir, identity->cluster ? "another cluster" : "a single host",
                         engine->etcd.prefix);
    if (!string_equal(identity->name, engine->node.name))
        identity->id = random_uuid(&engine->random, &engine->arena);
    identity->name = engine->node.name;
    identity->cluster = cluster ? arena_strdup(&engine->arena, cluster->id)
                                : random_uuid(&engine->random, &engine->arena);
    engine->node.id = identity->id;

    int rc = cluster_open(engine, err);
    return rc < 0 ? rc : identity_write(engine->state_dir, identity, err);
}

/* The allocs in this state folder carry the node's name, so a new host name does not change it, and
 * a new --node-name is taken only when none of them is left running. */
int naming_settle(struct engine *engine, struct node_setting setting, struct error *err)
{
    const struct node *known = former_node(engine);

    if (!engine->node.name && known)
        engine->node.name = arena_strdup(&engine->arena, known->name);
    if (!engine->node.name && engine_is_clustered(engine))
        engine->node.name = engine->identity.name;
    node_fingerprint(&engine->arena, setting, &engine->node);
    if (known && known->allocs && strcmp(known->name, engine->node.name) != 0)
        return error_set(err, EBUSY,
                         "the state folder %s belongs to the node %s, which still has allocs; "
                         "start under that name and drain it before renaming it",
                         engine->state_dir, known->name);
    return engine_is_clustered(engine) ? naming_enrol(engine, known != NULL, err) : 0;
}

/* SQLite gives the id, and another daemon may have founded the cluster first. */
void naming_record(struct engine *engine)
{
    const struct model *model = engine->model;
    const struct node *node = model_node(model, engine->node.name);
    const struct identity identity = {engine->node.name, node ? node->facts->id : engine->node.id,
                                      engine_is_clustered(engine) ? model->cluster->id : NULL};
    struct error err;

    if (identity_write(engine->state_dir, &identity, &err) < 0)
        (void)fprintf(stderr, "jobfs: %s\n", err.message);
}
