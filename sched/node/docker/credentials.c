#include "sched/node/docker/credentials.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/base/encoding.h"
#include "sched/node/docker/api.h"
#include "sched/node/docker/settings.h"

#define HUB "docker.io"

/* Of an address, with or without a scheme and a path. */
static const char *host_of(struct arena *arena, const char *address)
{
    const char *scheme_end = strstr(address, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : address;
    const char *host = arena_strndup(arena, start, strcspn(start, "/"));

    return strcmp(host, "index." HUB) == 0 || strcmp(host, "registry-1." HUB) == 0 ? HUB : host;
}

/* The first part of a name is a host only if it looks like one. */
static const char *registry_of(struct arena *arena, const char *repository)
{
    const char *host = host_of(arena, repository);

    return strchr(repository, '/') && (strpbrk(host, ".:") || strcmp(host, "localhost") == 0) ? host
                                                                                              : HUB;
}

static void entry_take(json_t *credentials, const char *address, const json_t *entry)
{
    SCOPED_TEXT login = {0};
    bool is_decoded = base64_decode(&login, bytes_of(member_text(entry, "auth")), BASE64_STANDARD);
    char *colon = is_decoded && login.data ? strchr(login.data, ':') : NULL;

    if (colon) {
        *colon = '\0';
        member_set_text(credentials, "username", login.data);
        member_set_text(credentials, "password", colon + 1);
    }
    member_set_text(credentials, "identitytoken", member_text(entry, "identitytoken"));
    if (json_object_size(credentials) > 0)
        member_set_text(credentials, "serveraddress", address);
}

static void file_take(struct arena *arena, json_t *credentials, const char *registry)
{
    const struct passwd *user = getpwuid(geteuid());
    json_auto_t *file =
        user ? json_load_file(arena_printf(arena, "%s/.docker/config.json", user->pw_dir), 0, NULL)
             : NULL;
    const char *address = NULL;
    json_t *entry = NULL;

    json_object_foreach (json_object_get(file, "auths"), address, entry)
        if (json_object_size(credentials) == 0 && strcmp(host_of(arena, address), registry) == 0)
            entry_take(credentials, address, entry);
}

const char *credentials_header(struct arena *arena, const json_t *settings, const char *repository)
{
    const json_t *auth = setting_block(settings, "auth", 0);
    const char *server = setting_text(auth, "server_address");
    const char *registry = registry_of(arena, repository);
    json_auto_t *credentials = json_object();
    SCOPED_TEXT header = {0};

    member_set_text(credentials, "username", setting_text(auth, "username"));
    member_set_text(credentials, "password", setting_text(auth, "password"));
    if (json_object_size(credentials) > 0) {
        member_set_text(credentials, "email", setting_text(auth, "email"));
        member_set_text(credentials, "serveraddress", *server ? server : registry);
    } else {
        file_take(arena, credentials, registry);
    }
    if (json_object_size(credentials) == 0)
        return NULL;

    char *json = json_dumps(credentials, JSON_COMPACT);
    text_puts(&header, "X-Registry-Auth: ");
    base64_append(&header, bytes_of(json), BASE64_URL);
    free(json);
    return arena_strdup(arena, text_string(&header));
}
