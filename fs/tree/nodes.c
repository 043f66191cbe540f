/* nodes/NODE/. */
#include <string.h>

#include "fs/tree/rows.h"

static struct control_file meta_read(const struct view *view)
{
    const struct node_intent *intent = view->node->intent;

    for (size_t i = 0; i < intent->n_meta; i++)
        if (strcmp(intent->meta[i].key, view->word) == 0)
            return intent->meta[i].file;
    return (struct control_file){0};
}

static struct control_file cordoned_read(const struct view *view)
{
    return view->node->intent->cordoned;
}

static struct control_file drain_read(const struct view *view)
{
    return view->node->intent->drain;
}

static const struct control meta_control = {NODE_FILE_META, COMMAND_NODE_WRITE, COMMIT_SETTING,
                                            meta_read, NULL};
static const struct control cordoned_control = {NODE_FILE_CORDONED, COMMAND_NODE_WRITE, COMMIT_MARK,
                                                cordoned_read, NULL};
static const struct control drain_control = {NODE_FILE_DRAIN, COMMAND_NODE_WRITE, COMMIT_SETTING,
                                             drain_read, NULL};

static void meta_list(const struct place *parent, struct names *names)
{
    const struct node_intent *intent = parent->view.node->intent;

    for (size_t i = 0; i < intent->n_meta; i++)
        names_add(parent, names, intent->meta[i].key);
}

static const struct row meta_rows[] = {
    {.name = "KEY",
     .kind = ROW_CONTROL,
     .match = key_match,
     .list = meta_list,
     .control = &meta_control,
     .help = "A value for constraints on ${meta.KEY}."},
    {0},
};

static enum verdict node_judge(const struct view *view, struct wait_memory *memory,
                               struct text *out)
{
    (void)memory;
    if (strcmp(view->word, node_state_word(node_state(view->node))) != 0)
        return VERDICT_PENDING;
    render_node_status(view, out);
    return VERDICT_REACHED;
}

static bool wait_word_match(struct place *place, const char *name)
{
    for (enum node_state state = NODE_READY; state <= NODE_DOWN; state++)
        if (string_equal(name_after(name, "wait."), node_state_word(state)))
            place->view.word = node_state_word(state);
    return place->view.word != NULL;
}

static const struct row node_rows[] = {
    STATUS_ROWS(render_node_status, render_node_json, "Its state, its room and its allocs."),
    {.name = "attributes",
     .kind = ROW_TEXT,
     .render = render_node_attributes,
     .help = "What constraints can ask about it."},
    {.name = "wait.WORD",
     .kind = ROW_WAIT,
     .match = wait_word_match,
     .judge = node_judge,
     .help = "Opens once its status is that word, as in wait.drained."},
    {.name = "cordoned",
     .kind = ROW_CONTROL,
     .control = &cordoned_control,
     .help = "While it exists, nothing new is placed here."},
    {.name = "drain",
     .kind = ROW_CONTROL,
     .control = &drain_control,
     .help = "While it exists, allocs move away. May hold deadline=1h."},
    {.name = "meta", .children = meta_rows, .slips = no_slips, .help = ""},
    {0},
};

static bool node_match(struct place *place, const char *name)
{
    place->view.node = model_node(place->view.model, name);
    return place->view.node != NULL;
}

static void node_list(const struct place *parent, struct names *names)
{
    size_t n_nodes;
    const struct node **nodes = model_nodes(parent->view.model, parent->view.arena, &n_nodes);

    for (size_t i = 0; i < n_nodes; i++)
        names_add(parent, names, nodes[i]->name);
}

static void node_rmdir(struct command *command)
{
    command->kind = COMMAND_NODE_REMOVE;
}

const struct row nodes_rows[] = {
    {.name = "NODE",
     .match = node_match,
     .list = node_list,
     .children = node_rows,
     .slips = node_slips,
     .rmdir = node_rmdir,
     .help = "A host. rmdir forgets one that is down."},
    {0},
};
