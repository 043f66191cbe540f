/* `jobfs-aide render`: writes the task's secrets and templates. Each file is replaced whole, and no
 * template is written unless all have been rendered. */
#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/encoding.h"
#include "sched/node/aide/place.h"
#include "sched/node/aide/render_world.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/render_protocol.h"

#define TEMPORARY_NAME ".jobfs-new"
#define START_ENV_NAME ".jobfs-env" /* In secrets/, so that it goes when they do. */
#define MODE_PAYLOAD 0644
#define MODE_SECRET 0600
#define MODE_CONTAINER_SECRET 0644 /* Its user is the image's; the host's cannot enter TASK/. */

struct file {
    const char *place;
    struct bytes bytes;
    unsigned mode;
    int uid, gid; /* -1 leaves them. */
};

/* ---- Files. Each returns zero or a negative errno. ---- */

static int file_read(int folder, const char *name, struct stat *found, struct text *out)
{
    SCOPED_FD fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0 || fstat(fd, found) < 0)
        return -errno;
    if (!S_ISREG(found->st_mode))
        return S_ISDIR(found->st_mode) ? -EISDIR : -EINVAL;
    if ((size_t)found->st_size > TEMPLATE_OUTPUT_MAX_BYTES)
        return -EFBIG;
    text_resize(out, (size_t)found->st_size);

    ssize_t length = read(fd, out->data, out->length);
    if (length < 0)
        return -errno;
    text_resize(out, (size_t)length);
    return 0;
}

static bool file_is_current(int folder, const char *name, const struct file *file)
{
    SCOPED_TEXT present = {0};
    struct stat found = {0};

    return file_read(folder, name, &found, &present) == 0 &&
           (found.st_mode & ALLPERMS) == file->mode &&
           bytes_equal(text_bytes(&present), file->bytes);
}

static int temporary_fill(int fd, const struct file *file)
{
    if (file_write_all(fd, file->bytes.data, file->bytes.length) < 0 ||
        fchown(fd, (uid_t)file->uid, (gid_t)file->gid) < 0 || fchmod(fd, file->mode) < 0)
        return -errno;
    return 0;
}

static int file_write(const struct aide *aide, const struct file *file)
{
    const char *name = NULL;
    SCOPED_FD folder = place_open_parent(aide, file->place, true, &name);

    if (folder < 0)
        return -errno;
    if (file_is_current(folder, name, file))
        return 0;

    /* Tasks may write into alloc/ at the same time, so each has a temporary name of its own. */
    const char *temporary = arena_printf(aide->arena, TEMPORARY_NAME ".%s", aide->task->name);
    unlinkat(folder, temporary, 0);

    SCOPED_FD fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, MODE_SECRET);
    int rc = fd < 0 ? -errno : temporary_fill(fd, file);
    if (rc == 0 && renameat(folder, temporary, folder, name) < 0)
        rc = -errno;
    if (rc < 0)
        unlinkat(folder, temporary, 0);
    return rc;
}

static const char *digest_of(struct arena *arena, struct bytes bytes)
{
    return SHA256Data((const uint8_t *)(bytes.data ? bytes.data : ""), bytes.length,
                      arena_alloc(arena, SHA256_DIGEST_STRING_LENGTH, 1));
}

/* ---- Secrets ---- */

static const char *secrets_digest(const struct world *world)
{
    struct arena *arena = world->aide->arena;
    SCOPED_TEXT list = {0};

    for (size_t i = 0; i < world->n_secrets; i++)
        text_printf(&list, "%s/%s", world->secrets[i].name,
                    digest_of(arena, world->secrets[i].bytes));
    return world->n_secrets > 0 ? digest_of(arena, text_bytes(&list)) : "";
}

static struct mishap secrets_write(const struct world *world)
{
    const struct aide *aide = world->aide;
    const char *folder = arena_printf(aide->arena, "%s/secrets", aide->task->name);
    const json_t *old = json_object_get(world->request, "old_secrets");
    bool is_container = string_equal(aide->launch->driver, DRIVER_DOCKER);
    SCOPED_FD fd = place_open_folder(aide, folder, false);

    for (size_t i = 0; i < json_array_size(old); i++) {
        const char *name = json_string_value(json_array_get(old, i));

        if (name && !json_object_get(json_object_get(world->request, "secrets"), name))
            unlinkat(fd, name, 0);
    }
    for (size_t i = 0; i < world->n_secrets; i++) {
        const struct secret *secret = &world->secrets[i];
        struct file file = {arena_printf(aide->arena, "%s/%s", folder, secret->name), secret->bytes,
                            is_container ? MODE_CONTAINER_SECRET : MODE_SECRET, -1, -1};
        int rc = file_write(aide, &file);

        if (rc < 0)
            return (struct mishap){
                -rc, arena_printf(aide->arena, "cannot write a secret: %s", place_strerror(-rc)),
                secret->name};
    }
    return (struct mishap){0};
}

/* ---- A run's payload, which a template may have as its source ---- */

static struct mishap payload_write(const struct world *world)
{
    const struct aide *aide = world->aide;
    const char *encoded = json_string_value(json_object_get(world->request, "payload"));
    SCOPED_TEXT bytes = {0};

    if (!encoded || !aide->task->payload_file)
        return (struct mishap){0};
    base64_decode(&bytes, bytes_of(encoded), BASE64_STANDARD);

    const char *place =
        place_resolve(aide, arena_printf(aide->arena, "local/%s", aide->task->payload_file));
    struct file file = {place, text_bytes(&bytes), MODE_PAYLOAD, -1, -1};
    int rc = place ? file_write(aide, &file) : -EINVAL;
    if (rc == 0)
        return (struct mishap){0};
    return (struct mishap){
        -rc, arena_printf(aide->arena, "cannot write its payload: %s", place_strerror(-rc)),
        aide->task->payload_file};
}

/* ---- The variables of a start ---- */

/* They are kept for the checks of a later daemon, by when a template may give others, or none.
 * Each name and each value ends in a NUL. */
static struct mishap start_env_write(const struct aide *aide, const struct pairs *facts)
{
    SCOPED_TEXT list = {0};

    for (size_t i = 0; i < facts->count; i++)
        if (strncmp(facts->items[i].key, FACT_ENV_PREFIX, strlen(FACT_ENV_PREFIX)) == 0) {
            const char *name = facts->items[i].key + strlen(FACT_ENV_PREFIX);

            text_append(&list, name, strlen(name) + 1);
            text_append(&list, facts->items[i].value, strlen(facts->items[i].value) + 1);
        }

    struct file file = {arena_printf(aide->arena, "%s/secrets/" START_ENV_NAME, aide->task->name),
                        {text_string(&list), list.length},
                        MODE_SECRET,
                        -1,
                        -1};
    int rc = file_write(aide, &file);
    if (rc < 0)
        return (struct mishap){
            -rc, arena_printf(aide->arena, "cannot write to secrets/: %s", place_strerror(-rc)),
            ""};
    return (struct mishap){0};
}

static void start_env_read(const struct aide *aide, struct pairs *facts)
{
    SCOPED_FD folder =
        place_open_folder(aide, arena_printf(aide->arena, "%s/secrets", aide->task->name), false);
    SCOPED_TEXT list = {0};
    struct stat found;

    if (folder < 0 || file_read(folder, START_ENV_NAME, &found, &list) < 0)
        return;

    const char *name = arena_strndup(aide->arena, text_string(&list), list.length);
    for (const char *end = name + list.length; name < end && name + strlen(name) < end;) {
        const char *value = name + strlen(name) + 1;

        pairs_add(aide->arena, facts, arena_printf(aide->arena, FACT_START_ENV_PREFIX "%s", name),
                  value);
        name = value + strlen(value) + 1;
    }
}

static bool task_has_env_template(const struct task_spec *task)
{
    for (size_t i = 0; i < task->n_templates; i++)
        if (task->templates[i].is_env)
            return true;
    return false;
}

/* ---- Templates ---- */

__attribute__((format(printf, 4, 5))) static struct mishap
template_mishap(const struct aide *aide, size_t index, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *cause = arena_vprintf(aide->arena, format, arguments);
    va_end(arguments);
    return (struct mishap){code, arena_printf(aide->arena, "template %zu%s", index + 1, cause),
                           aide->task->templates[index].destination};
}

static struct mishap source_read(const struct aide *aide, size_t index, struct text *source)
{
    const struct template_spec *spec = &aide->task->templates[index];
    const char *place = spec->data ? NULL : place_resolve(aide, spec->source);
    const char *name = NULL;
    struct stat found;

    if (spec->data) {
        text_puts(source, spec->data);
        return (struct mishap){0};
    }
    if (!place)
        return template_mishap(aide, index, EINVAL, ": its source is outside the alloc's folders");

    SCOPED_FD folder = place_open_parent(aide, place, false, &name);
    int rc = folder < 0 ? -errno : file_read(folder, name, &found, source);
    if (rc < 0)
        return template_mishap(aide, index, -rc,
                               ": cannot read its source in the task's folder: %s",
                               place_strerror(-rc));
    return (struct mishap){0};
}

/* As in Nomad, the file that is the task's command is executable whatever its perms. */
static bool place_is_command(const struct aide *aide, const char *place)
{
    const char *command = aide->task->command;

    return *command &&
           (string_equal(place, place_resolve(aide, command)) ||
            string_equal(place,
                         place_resolve(aide, arena_printf(aide->arena, "local/%s", command))));
}

static struct mishap file_render(struct world *world, size_t index, struct file *file)
{
    const struct aide *aide = world->aide;
    const struct template_spec *spec = &aide->task->templates[index];
    const struct template_options options = {spec->left_delimiter, spec->right_delimiter,
                                             spec->fails_on_missing_key};
    const struct template_world answers = world_for_templates(world);
    struct template_fault fault;
    SCOPED_TEXT source = {0};
    struct mishap mishap = source_read(aide, index, &source);

    *file = (struct file){
        place_resolve(aide, spec->destination), {0}, spec->mode, spec->uid, spec->gid};
    if (mishap.code != 0)
        return mishap;
    if (!file->place)
        return template_mishap(aide, index, EINVAL,
                               ": its destination is outside the alloc's folders");
    world->overlooks_restarts = spec->change_mode == CHANGE_RESTART;
    if (place_is_command(aide, file->place))
        file->mode |= S_IXUSR;
    switch (template_render(aide->arena, text_bytes(&source), &options, &answers, &file->bytes,
                            &fault)) {
    case TEMPLATE_RENDERED:
        break;
    case TEMPLATE_WAITING:
        return template_mishap(aide, index, RENDERING_WAITS,
                               " reads nomadVar, and the job has no file under secrets/");
    case TEMPLATE_FAILED:
        return template_mishap(aide, index, EINVAL, ", line %d: %s", fault.line, fault.message);
    }
    return mishap;
}

static struct mishap env_add(const struct aide *aide, size_t index, struct bytes rendered,
                             struct pairs *facts)
{
    struct template_fault fault;
    struct pair *pairs = NULL;
    size_t n_pairs = 0;

    if (template_parse_env(aide->arena, rendered, &pairs, &n_pairs, &fault) < 0)
        return template_mishap(aide, index, EINVAL, ", line %d of its result: %s", fault.line,
                               fault.message);
    for (size_t i = 0; i < n_pairs; i++)
        pairs_add(aide->arena, facts, arena_printf(aide->arena, FACT_ENV_PREFIX "%s", pairs[i].key),
                  pairs[i].value);
    return (struct mishap){0};
}

static struct mishap templates_write(struct world *world, bool is_refresh, struct pairs *facts)
{
    const struct aide *aide = world->aide;
    const struct task_spec *task = aide->task;
    struct file *files = arena_alloc(aide->arena, task->n_templates, sizeof *files);
    struct mishap mishap = {0};

    for (size_t i = 0; i < task->n_templates && mishap.code == 0; i++) {
        mishap = file_render(world, i, &files[i]);
        if (mishap.code == 0 && task->templates[i].is_env)
            mishap = env_add(aide, i, files[i].bytes, facts);
    }
    for (size_t i = 0; i < task->n_templates && mishap.code == 0 && !world->needs_all; i++) {
        bool is_once = task->templates[i].is_once;
        int rc = is_once && is_refresh ? 0 : file_write(aide, &files[i]);

        if (rc == -EPERM && (files[i].uid >= 0 || files[i].gid >= 0))
            return template_mishap(aide, i, -rc,
                                   ": only a job that root owns can give a file away");
        if (rc < 0)
            return template_mishap(aide, i, -rc, ": cannot write its destination: %s",
                                   place_strerror(-rc));
        pairs_add(aide->arena, facts, FACT_DIGEST,
                  is_once ? "" : digest_of(aide->arena, files[i].bytes));
    }
    return mishap;
}

int aide_render(struct aide *aide)
{
    json_auto_t *request = json_loads(aide->launch->request ? aide->launch->request : "", 0, NULL);

    if (!request)
        return errand_answer(
            &(struct answer){.fault = {EPROTO, "jobfs-aide does not understand this daemon", ""}});

    struct world world = world_of(aide, request);
    bool is_refresh = json_is_true(json_object_get(request, "is_refresh"));
    struct answer answer = {.fault = secrets_write(&world)};
    if (answer.fault.code == 0)
        answer.fault = payload_write(&world);
    if (answer.fault.code == 0)
        answer.fault = templates_write(&world, is_refresh, &answer.facts);
    if (is_refresh)
        start_env_read(aide, &answer.facts);
    else if (answer.fault.code == 0 && !world.needs_all && task_has_env_template(aide->task))
        answer.fault = start_env_write(aide, &answer.facts);
    pairs_add(aide->arena, &answer.facts, FACT_DIGEST, secrets_digest(&world));
    for (size_t i = 0; i < world.asked.count; i++)
        pairs_add(aide->arena, &answer.facts, world.asked.items[i].key, world.asked.items[i].value);
    if (world.needs_all)
        pairs_add(aide->arena, &answer.facts, FACT_NEEDS_ALL, "");
    return errand_answer(&answer);
}
