/* jobs/JOB/secrets/KEY. */
#include <string.h>

#include "fs/tree/rows.h"

static struct control_file secret_read(const struct view *view)
{
    const struct secret_file *secret = intent_secret(view->job->intent, view->word);

    if (!secret)
        return (struct control_file){0};
    return (struct control_file){true, model_text(view->model, secret->text_key), secret->attrs};
}

static const char *secret_obstacle(const struct view *view)
{
    return job_name_is_valid(view->word) ? NULL
                                         : "a secret's name has letters, digits, '_', '.' and '-', "
                                           "and does not begin with '-'";
}

static const struct control secret_control = {JOB_FILE_SECRET, COMMAND_SECRET_WRITE,
                                              COMMIT_AT_CLOSE, secret_read, secret_obstacle};

static void secret_list(const struct place *parent, struct names *names)
{
    const struct intent *intent = parent->view.job->intent;

    for (size_t i = 0; i < intent->n_secrets; i++)
        names_add(parent, names, intent->secrets[i].name);
}

const struct row secrets_rows[] = {
    {.name = "KEY",
     .kind = ROW_CONTROL,
     .match = key_match,
     .list = secret_list,
     .control = &secret_control,
     .help = "Reaches the tasks as $NOMAD_SECRETS_DIR/KEY, and their templates."},
    {0},
};

bool place_is_secret(const struct place *place)
{
    if (place->scratch && place->scratch->is_secret)
        return true;
    return place->job_path && name_after(place->path + strlen(place->job_path), "/secrets/");
}
