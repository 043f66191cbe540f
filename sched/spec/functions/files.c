#include <fnmatch.h>
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/spec/functions/call.h"

#define PATH_COST 2048
#define PATTERN_MAX_BYTES 1024

/* Without doubled slashes, and with . and .. resolved in the text alone. */
static char *path_clean(struct arena *arena, const char *path)
{
    char *clean = arena_alloc(arena, strlen(path) + 2, 1);
    size_t root = *path == '/';
    size_t length = root;
    size_t floor = root; /* What .. cannot remove. */

    clean[0] = '/';
    for (size_t n = 0; *path; path += n + (path[n] == '/')) {
        n = strcspn(path, "/");

        bool goes_up = n == 2 && strncmp(path, "..", 2) == 0;
        if (goes_up && length > floor) {
            while (length > floor && clean[--length] != '/')
                continue;
        } else if (n > 0 && !(n == 1 && *path == '.') && !(goes_up && root)) {
            if (length > root)
                clean[length++] = '/';
            memcpy(clean + length, path, n);
            length += n;
            floor = goes_up ? length : floor;
        }
    }
    if (length == 0)
        clean[length++] = '.';
    clean[length] = '\0';
    return clean;
}

static const char *path_join(struct arena *arena, const char *dir, const char *path)
{
    return path_clean(arena, *path == '/' ? path : arena_printf(arena, "%s/%s", dir, path));
}

static struct value basename_run(struct call *call)
{
    struct bytes path = bytes_of(*call->args[0].text ? call->args[0].text : ".");

    while (path.length > 1 && path.data[path.length - 1] == '/')
        path.length--;

    const char *slash = memrchr(path.data, '/', path.length - 1);
    const char *name = slash ? slash + 1 : path.data;
    return call_string(call, (struct bytes){name, path.length - (size_t)(name - path.data)});
}

static struct value dirname_run(struct call *call)
{
    const char *path = call->args[0].text;
    const char *slash = strrchr(path, '/');
    const char *dir = arena_strndup(call->arena, path, slash ? (size_t)(slash - path) + 1 : 0);

    return call_string(call, bytes_of(path_clean(call->arena, dir)));
}

static struct value abspath_run(struct call *call)
{
    return call_string(call, bytes_of(path_join(call->arena, call->evaluator->host->working_dir,
                                                call->args[0].text)));
}

static struct value pathexpand_run(struct call *call)
{
    const char *home = call->evaluator->host->home_dir;
    const char *path = call->args[0].text;

    if (*path != '~')
        return call->args[0];
    if (!home || (path[1] && path[1] != '/'))
        return call_fail(call, "expands ~ only before a slash, and only if HOME is set");
    return call_string(call,
                       bytes_of(path_join(call->arena, home, path + 1 + strspn(path + 1, "/"))));
}

/* Of the first argument. NULL after a fault. */
static const char *path_resolve(struct call *call)
{
    const char *path = pathexpand_run(call).text;

    return path && call_spend(call, PATH_COST) ? path_clean(call->arena, path) : NULL;
}

static struct value file_run(struct call *call)
{
    const char *path = path_resolve(call);
    SCOPED_TEXT contents = {0};
    SCOPED_TEXT encoded = {0};
    struct error err;

    if (!path)
        return value_failed(call->at);
    if (call->evaluator->host->read(path, EVALUATION_BUDGET / 4, &contents, &err) < 0)
        return call_fail(call, "%s", printable(call->arena, bytes_of(err.message), sizeof err));
    if (!call_spend(call, 4 * contents.length) || call_is(call, "file"))
        return call_string(call, text_bytes(&contents));
    base64_append(&encoded, text_bytes(&contents), BASE64_STANDARD);
    return call_string(call, text_bytes(&encoded));
}

static struct value fileexists_run(struct call *call)
{
    const char *path = path_resolve(call);

    if (!path)
        return value_failed(call->at);

    enum path_kind kind = call->evaluator->host->examine(path);
    return kind == PATH_OTHER ? call_fail(call, "finds something that is not a plain file")
                              : value_bool(call->at, kind == PATH_FILE);
}

struct walk {
    struct call *call;
    const char *root;
    struct values found;
};

/* Adds the files that match `pattern` below `path`, which is relative to the root. */
static void pattern_walk(struct walk *walk, const char *path, const char *pattern, int depth)
{
    struct call *call = walk->call;
    const struct hcl_host *host = call->evaluator->host;
    const char *full = path_join(call->arena, walk->root, path);
    const char *part = arena_strndup(call->arena, pattern, strcspn(pattern, "/"));
    const char *rest = pattern + strlen(part) + (pattern[strlen(part)] == '/');
    bool descends = strcmp(part, "**") == 0;
    size_t n_names = 0;

    if (!call_spend(call, PATH_COST + 4 * strlen(full)) || depth > HCL_NESTING_MAX)
        return;
    if (!*pattern) {
        if (host->examine(full) == PATH_FILE)
            values_add(call->arena, &walk->found, call_string(call, bytes_of(path)));
        return;
    }
    if (descends || !strpbrk(part, "*?[\\"))
        pattern_walk(walk, descends ? path : path_join(call->arena, path, part), rest, depth + 1);

    const char **names = strpbrk(part, "*?[\\") ? host->list(call->arena, full, &n_names) : NULL;
    for (size_t i = 0; i < n_names && call_spend(call, 256); i++)
        if (fnmatch(part, names[i], 0) == 0)
            pattern_walk(walk, path_join(call->arena, path, names[i]), descends ? pattern : rest,
                         depth + 1);
}

/* Each choice of the innermost {a,b} makes a pattern of its own. */
static void choices_walk(struct walk *walk, const char *pattern)
{
    const char *close = strchr(pattern, '}');
    const char *open = close ? memrchr(pattern, '{', (size_t)(close - pattern)) : NULL;

    if (!open)
        pattern_walk(walk, ".", pattern, 0);
    for (const char *comma = open; open && comma < close && call_spend(walk->call, PATH_COST);) {
        const char *choice = comma + 1;

        comma = choice + strcspn(choice, ",}");
        choices_walk(walk, arena_printf(walk->call->arena, "%.*s%.*s%s", (int)(open - pattern),
                                        pattern, (int)(comma - choice), choice, close + 1));
    }
}

static struct value fileset_run(struct call *call)
{
    struct walk walk = {call, .root = path_resolve(call)};

    if (!walk.root)
        return value_failed(call->at);
    if (strlen(call->args[1].text) > PATTERN_MAX_BYTES)
        return call_fail(call, "takes a pattern of at most %d bytes", PATTERN_MAX_BYTES);
    choices_walk(&walk, call->args[1].text);
    return call_list(call, walk.found, SHAPE_SET);
}

const struct function file_functions[] = {
    {"abspath", "s", abspath_run, NEEDS_HOST},
    {"basename", "s", basename_run, PURE},
    {"dirname", "s", dirname_run, PURE},
    {"file", "s", file_run, NEEDS_HOST},
    {"filebase64", "s", file_run, NEEDS_HOST},
    {"fileexists", "s", fileexists_run, NEEDS_HOST},
    {"fileset", "ss", fileset_run, NEEDS_HOST},
    {"pathexpand", "s", pathexpand_run, NEEDS_HOST},
    {0},
};
