/* The mode, owner and time of each place, and so who may read and write what. */
#include <sys/stat.h>

#include "fs/tree/rows.h"

#define READ_ALL (S_IRUSR | S_IRGRP | S_IROTH)

static bool is_read_by_all(struct file_attrs attrs)
{
    return (attrs.mode & S_IRGRP) && (attrs.mode & S_IROTH);
}

/* Lets in only those who can read both. Where one mode cannot say that, it lets in fewer. */
static struct file_attrs readers_of_both(struct file_attrs a, struct file_attrs b)
{
    struct file_attrs both = is_read_by_all(a) && !is_read_by_all(b) ? b : a;

    if (!is_read_by_all(a) && !is_read_by_all(b)) {
        both.uid = a.uid == b.uid ? a.uid : 0;
        both.mode &= b.mode & (a.gid == b.gid ? S_IRUSR | S_IRGRP : S_IRUSR);
    }
    return (struct file_attrs){both.mode & READ_ALL, both.uid, both.gid, 0};
}

/* Logs are reached from outside the job's directory too, so its mode must count here. */
static struct file_attrs private_attrs(const struct intent *intent)
{
    struct file_attrs entrance = intent->directory;

    if (!intent->text_key)
        return (struct file_attrs){S_IRUSR, entrance.uid, entrance.gid, 0};
    entrance.mode = (entrance.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) * (S_IROTH / S_IXOTH);
    return readers_of_both(intent->spec_attrs, entrance);
}

/* `plan` quotes the draft too. */
static struct file_attrs plan_attrs(const struct place *place, struct file_attrs attrs)
{
    const struct scratch *draft = view_draft(&place->view);
    struct file_attrs owners = {S_IRUSR, place->view.job->intent->directory.uid, 0, 0};

    return draft ? readers_of_both(attrs, draft->is_secret ? owners : draft->attrs) : attrs;
}

/* Generated files follow the job's directory; outside the jobs, one that is the daemon's. */
static struct file_attrs generated_attrs(const struct place *place, struct file_attrs home)
{
    struct file_attrs attrs = {0444, home.uid, home.gid, 0};

    if (place->view.job && (place->row->flags & ROW_PRIVATE))
        attrs = private_attrs(place->view.job->intent);
    if (place->view.job && place_is_plan(place))
        attrs = plan_attrs(place, attrs);
    /* Otherwise `rm -r` on a terminal would ask the owner about each; it never asks root. */
    if (place->job_path && attrs.uid != 0)
        attrs.mode |= S_IWUSR;
    return attrs;
}

void attrs_overlay(struct file_attrs *attrs, struct file_attrs others, unsigned mask)
{
    if (mask & ATTRS_MODE)
        attrs->mode = others.mode;
    if (mask & ATTRS_UID)
        attrs->uid = others.uid;
    if (mask & ATTRS_GID)
        attrs->gid = others.gid;
    if (mask & ATTRS_MTIME)
        attrs->mtime_ns = others.mtime_ns;
}

static struct folder_attrs folder_of(const struct place *place)
{
    const struct view *view = &place->view;

    if (view->job && place->row->folder == JOB_FOLDER_SECRETS)
        return view->job->intent->secrets_folder;
    if (view->job && place->row->folder == JOB_FOLDER_GROUPS)
        return view->group ? view->group->folder : view->job->intent->groups_folder;
    return place->row->flags & ROW_SHARED ? place->tree->jobs_folder : (struct folder_attrs){0};
}

static struct file_attrs directory_attrs(const struct place *place, struct file_attrs home)
{
    struct folder_attrs folder = folder_of(place);

    if (place->row == &top_row)
        home.mode = place->tree->is_shared ? 0750 : 0700;
    else if ((place->row->flags & ROW_SHARED) && place->tree->is_shared)
        home.mode = S_ISVTX | 0775;
    else if (!place->job_path)
        home.mode = 0755;
    attrs_overlay(&home, folder.own, folder.own_mask);
    return home;
}

struct file_attrs place_attrs(const struct place *place)
{
    const struct tree *tree = place->tree;
    struct file_attrs home = {0755, tree->uid, tree->gid, tree->mounted_at_ms * NS_PER_MS};
    struct control_file file;

    if (place->view.job)
        home = place->view.job->intent->directory;
    switch (place->row->kind) {
    case ROW_SCRATCH:
        return place->scratch->attrs;
    case ROW_CONTROL:
        file = place->row->control->read(&place->view);
        if (file.exists)
            return file.attrs;
        home.mode = 0644;
        return home;
    case ROW_CTL:
        home.mode = 0644 | (home.mode & (S_IWGRP | S_IWOTH));
        return home;
    case ROW_LINK:
        home.mode = 0777;
        return home;
    case ROW_DIRECTORY:
        return directory_attrs(place, home);
    case ROW_TEXT:
    case ROW_STREAM:
    case ROW_WAIT:
        break;
    }
    return generated_attrs(place, home);
}
