/* Job files for scripts. A setting is KEY=VALUE; one that is left out is left out of the file too,
 * or takes the fallback that is written here. */
#include <string.h>

#include "tests/sim/world.h"

enum place {
    IN_JOB,
    IN_PERIODIC,
    IN_PARAMETERIZED,
    IN_GROUP,
    IN_UPDATE,
    IN_RESCHEDULE,
    IN_NETWORK,
    IN_SERVICE,
    IN_TASK,
    IN_ENV,
    IN_RESOURCES
};

static const struct setting {
    const char *key;
    enum place place;
    const char *before; /* The value stands between these two. */
    const char *after;
    const char *fallback;
} table[] = {
    {"type", IN_JOB, "type = \"", "\"", NULL},
    {"priority", IN_JOB, "priority = ", "", NULL},
    {"on_pause", IN_JOB, "on_pause = \"", "\"", NULL},
    {"on_new_version", IN_JOB, "on_new_version = \"", "\"", NULL},
    {"dc", IN_JOB, "datacenters = [\"", "\"]", NULL},
    {"pool", IN_JOB, "node_pool = \"", "\"", NULL},
    {"hosts", IN_JOB, "constraint {\ndistinct_hosts = ", "\n}", NULL},
    {"needs", IN_JOB, "depends_on \"", "\" {\ncondition = \"healthy\"\n}", NULL},
    {"after", IN_JOB, "depends_on \"", "\" {\ncondition = \"complete\"\n}", NULL},
    {"cron", IN_PERIODIC, "cron = replace(\"", "\", \"_\", \" \")", NULL},
    {"zone", IN_PERIODIC, "time_zone = \"", "\"", NULL},
    {"alone", IN_PERIODIC, "prohibit_overlap = ", "", NULL},
    {"catch_up", IN_PERIODIC, "catch_up = \"", "\"", NULL},
    {"enabled", IN_PERIODIC, "enabled = ", "", NULL},
    {"payload", IN_PARAMETERIZED, "payload = \"", "\"", NULL},
    {"concurrent", IN_PARAMETERIZED, "max_concurrent = ", "", NULL},
    {"required", IN_PARAMETERIZED, "meta_required = [\"", "\"]", NULL},
    {"optional", IN_PARAMETERIZED, "meta_optional = [\"", "\"]", NULL},
    {"count", IN_GROUP, "count = ", "", NULL},
    {"max", IN_GROUP, "scaling {\nmin = 0\nmax = ", "\n}", NULL},
    {"rack", IN_GROUP, "constraint {\nattribute = \"${meta.rack}\"\nvalue = \"", "\"\n}", NULL},
    {"per_rack", IN_GROUP, "constraint {\ndistinct_property = \"${meta.rack}\"\nvalue = \"",
     "\"\n}", NULL},
    {"prefer", IN_GROUP, "affinity {\nattribute = \"${meta.rack}\"\nvalue = \"", "\"\n}", NULL},
    {"spread", IN_GROUP, "spread {\nattribute = \"${meta.", "}\"\n}", NULL},
    {"r1_percent", IN_GROUP,
     "spread {\nattribute = \"${meta.rack}\"\ntarget \"r1\" {\npercent = ", "\n}\n}", NULL},
    {"migrate", IN_GROUP, "migrate {\nmax_parallel = ", "\n}", NULL},
    {"replace", IN_GROUP, "disconnect {\nreplace = ", "\n}", NULL},
    {"volume", IN_GROUP, "volume \"v\" {\ntype = \"host\"\nsource = \"", "\"\n}", NULL},
    {"port", IN_NETWORK, "port \"http\" {\nstatic = ", "\n}", NULL},
    {"shared_port", IN_NETWORK, "port \"any\" {\nignore_collision = true\nstatic = ", "\n}", NULL},
    {"dynamic", IN_NETWORK, "dynamic \"port\" {\nfor_each = range(",
     ")\nlabels = [\"p${port.value}\"]\ncontent {}\n}", NULL},
    {"service", IN_SERVICE, "name = \"", "\"", NULL},
    {"check", IN_SERVICE,
     "port = \"p0\"\ncheck {\nname = \"alive\"\ntype = \"tcp\"\ninterval = \"5s\"\ntimeout = "
     "\"1s\"\non_update = \"",
     "\"\n}", NULL},
    {"health_check", IN_UPDATE, "health_check = \"", "\"", NULL},
    {"parallel", IN_UPDATE, "max_parallel = ", "", NULL},
    {"stagger", IN_UPDATE, "stagger = \"", "\"", NULL},
    {"canary", IN_UPDATE, "canary = ", "", NULL},
    {"auto_promote", IN_UPDATE, "auto_promote = ", "", NULL},
    {"auto_revert", IN_UPDATE, "auto_revert = ", "", NULL},
    {"on_scale", IN_UPDATE, "on_scale = \"", "\"", NULL},
    {"min_healthy", IN_UPDATE, "min_healthy_time = \"", "\"", NULL},
    {"healthy_deadline", IN_UPDATE, "healthy_deadline = \"", "\"", NULL},
    {"progress_deadline", IN_UPDATE, "progress_deadline = \"", "\"", NULL},
    {"attempts", IN_RESCHEDULE, "unlimited = false\ninterval = \"24h\"\nattempts = ", "", NULL},
    {"user", IN_TASK, "user = \"", "\"", NULL},
    {"kill_timeout", IN_TASK, "kill_timeout = \"", "\"", NULL}, /* A change in place. */
    {"build", IN_ENV, "BUILD = \"", "\"", "0"}, /* A destructive one. */
    {"mode", IN_ENV, "MODE = \"", "\"", "good"},
    {"only_on", IN_ENV, "ONLY_ON = \"", "\"", ""},
    {"work", IN_ENV, "WORK = \"", "\"", "10s"},
    {"memory", IN_RESOURCES, "memory = ", "", "100"},
    {"h_build", IN_JOB, NULL, NULL, NULL}, /* A destructive change of the group h alone. */
    {"groups", IN_JOB, NULL, NULL, NULL},
    {"driver", IN_JOB, NULL, NULL, NULL},
};

const char *setting_of(struct words settings, const char *key, const char *fallback)
{
    size_t length = strlen(key);

    for (size_t i = settings.count; i-- > 0;)
        if (strncmp(settings.items[i], key, length) == 0 && settings.items[i][length] == '=')
            return settings.items[i] + length + 1;
    return fallback;
}

/* `block` is NULL for attributes of the enclosing block; an empty block is left out. */
static void place_write(struct text *out, struct words settings, enum place place,
                        const char *block)
{
    SCOPED_TEXT body = {0};

    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        const char *value = setting_of(settings, setting->key, setting->fallback);

        if (value && setting->place == place && setting->before)
            text_printf(&body, "%s%s%s\n", setting->before, value, setting->after);
    }
    if (block && body.length > 0)
        text_printf(out, "%s {\n%s}\n", block, body.data);
    else
        text_puts(out, text_string(&body));
}

static bool settings_are_known(struct words settings)
{
    for (size_t i = 0; i < settings.count; i++) {
        bool is_known = false;

        for (size_t j = 0; j < COUNT_OF(table); j++)
            is_known |=
                setting_of((struct words){&settings.items[i], 1}, table[j].key, NULL) != NULL;
        if (!is_known)
            return false;
    }
    return true;
}

/* Each letter of `groups` names one, and they are all alike but for `h_build`. */
const char *blueprint_text(struct arena *arena, const char *name, struct words settings)
{
    SCOPED_TEXT out = {0};
    const char *driver = setting_of(settings, "driver", DRIVER_RAW_EXEC);

    if (!settings_are_known(settings))
        return NULL;
    text_printf(&out, "job \"%s\" {\n", name);
    place_write(&out, settings, IN_JOB, NULL);
    place_write(&out, settings, IN_PERIODIC, "periodic");
    place_write(&out, settings, IN_PARAMETERIZED, "parameterized");
    for (const char *group = setting_of(settings, "groups", "g"); *group; group++) {
        text_printf(&out, "group \"%c\" {\n", *group);
        place_write(&out, settings, IN_GROUP, NULL);
        place_write(&out, settings, IN_UPDATE, "update");
        place_write(&out, settings, IN_RESCHEDULE, "reschedule");
        place_write(&out, settings, IN_NETWORK, "network");
        place_write(&out, settings, IN_SERVICE, "service");
        text_printf(&out, "task \"main\" {\ndriver = \"%s\"\nconfig {\n%s = \"x\"\n}\n", driver,
                    strcmp(driver, DRIVER_DOCKER) == 0 ? "image" : "command");
        place_write(&out, settings, IN_TASK, NULL);
        place_write(&out, settings, IN_ENV, "env");
        if (*group == 'h' && setting_of(settings, "h_build", NULL))
            text_printf(&out, "meta {\nbuild = %s\n}\n", setting_of(settings, "h_build", NULL));
        place_write(&out, settings, IN_RESOURCES, "resources");
        text_puts(&out, "}\n}\n");
    }
    text_puts(&out, "}\n");
    return arena_strdup(arena, out.data);
}
