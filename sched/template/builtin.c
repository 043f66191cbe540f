#include "sched/template/builtin.h"

#include <math.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/template/print.h"

static const struct builtin *const tables[] = {
    builtins_of_go,         builtins_for_services, builtins_for_environment, builtins_for_variables,
    builtins_for_strings,   builtins_for_lists,    builtins_for_choices,     builtins_for_maps,
    builtins_for_numbers,   builtins_for_json,     builtins_for_patterns,    builtins_for_times,
    builtins_for_encodings, builtins_for_groups,
};

static const struct pair refusals[] = {
    {" key keyExists keyOrDefault ls safeLs tree safeTree byKey explode ",
     "reads Consul's key-value store, which jobfs does not have; use nomadVar or meta"},
    {" secret secrets pkiCert pkiSign ",
     "reads from Vault, which jobfs does not use; use nomadVar"},
    {" connect caLeaf caRoots ",
     "needs Consul's service mesh, which jobfs does not have; use service"},
    {" node nodes datacenters partitions peerings exportedServices importedServices ",
     "reads Consul's catalog, which jobfs does not have; use env \"node.unique.name\" or service"},
    {" file ", "reads a file, which jobfs lets no template do; put its text into the template"},
    {" writeToFile ", "writes a file, which jobfs lets no template do; add another template block"},
    {" plugin ", "runs a program, which jobfs lets no template do; use a prestart task"},
    {" sockaddr ", "asks the node's interfaces; use env \"attr.unique.network.ip-address\""},
    {" toYAML toTOML parseYAML ", "is not in jobfs; toJSON writes what YAML readers take too"},
    {" spew_dump spew_printf spew_sdump spew_sprintf ", "is not in jobfs; use toJSONPretty"},
    {" executeTemplate ", "is disabled, as in Nomad; use the action template \"NAME\""},
    {" call ", "needs a function as a value, and templates have none; call it by its name"},
};

static const struct builtin *row_find(const struct builtin *row, struct bytes name)
{
    for (; row->name; row++)
        if (bytes_equal(bytes_of(row->name), name))
            return row;
    return NULL;
}

static void absence_explain(struct work *work, const char *name)
{
    const char *word = arena_printf(work->arena, " %s ", name);
    const char *prefixed = arena_printf(work->arena, "sprig_%s", name);
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (strstr(refusals[i].key, word))
            work_fail(work, "%s %s", name, refusals[i].value);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct builtin *row = tables[i]; row->name; row++)
            suggestion_offer(&suggestion, row->name);
        if (row_find(tables[i], bytes_of(prefixed)))
            work_fail(work, "there is no function %s; did you mean %s?", name, prefixed);
    }
    if (strncmp(name, "sprig_", strlen("sprig_")) == 0)
        work_fail(work, "%s is not among the Sprig functions that jobfs has; see docs/templates.md",
                  name);
    else if (suggestion.best)
        work_fail(work, "there is no function %s; did you mean %s?", name, suggestion.best);
    else
        work_fail(work,
                  "there is no function %s; if the action is meant for another program, set "
                  "left_delimiter and right_delimiter",
                  name);
}

const struct builtin *builtin_find(struct work *work, struct bytes name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct builtin *row = row_find(tables[i], name);

        if (row)
            return row;
    }
    absence_explain(work, work_quote(work, name));
    return NULL;
}

const struct builtin *builtin_find_method(struct datum receiver, struct bytes name)
{
    if (receiver.kind == DATUM_MAP && receiver.map->kind == MAP_SCRATCH)
        return row_find(methods_of_scratch, name);
    if (receiver.kind == DATUM_MAP && receiver.map->kind == MAP_OF_ITEMS)
        return row_find(methods_of_variables, name);
    return NULL;
}

struct datum builtin_fail(struct invocation *call, const char *format, ...)
{
    SCOPED_TEXT message = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    work_fail(call->work, "%s %s", call->name, text_string(&message));
    return NO_DATUM;
}

const char *builtin_name(struct invocation *call, struct bytes name)
{
    if (!work_reserve(call->work, name.length, 1) || memchr(name.data, 0, name.length))
        return NULL;
    work_spend(call->work, 32 * STEP_COST); /* For the world's search. */
    return arena_strndup(call->work->arena, name.data, name.length);
}

/* Returns what was wanted if it cannot. */
static const char *argument_convert(struct work *work, char letter, struct datum *argument)
{
    struct datum datum = letter == 'A' ? *argument : datum_plain(*argument);

    *argument = datum;
    if (letter == 'S')
        *argument = print_to_string(work, datum);
    else if (letter == 'F')
        *argument = datum_float(loose_float(work, datum));
    else if (letter == 'I' ||
             (letter == 'i' && datum.kind == DATUM_FLOAT && datum.real == trunc(datum.real)))
        *argument = datum_integer(loose_integer(work, datum));
    else if (letter == 'l' && datum.kind == DATUM_NIL)
        *argument = datum_list((struct data){0});
    else if (letter == 'm' && datum.kind == DATUM_NIL)
        *argument = datum_map(work, MAP_OF_ANY);

    static const char letters[] = "siblm";
    static const enum datum_kind kinds[] = {DATUM_STRING, DATUM_INTEGER, DATUM_BOOL, DATUM_LIST,
                                            DATUM_MAP};
    const char *strict = strchr(letters, letter);
    if (!strict || argument->kind == kinds[strict - letters])
        return NULL;
    return datum_describe((struct datum){.kind = kinds[strict - letters]});
}

struct datum builtin_invoke(const struct builtin *builtin, struct invocation *call)
{
    size_t n_letters = strcspn(builtin->parameters, "*?");
    char suffix = builtin->parameters[n_letters];
    size_t least = n_letters - (suffix != '\0');

    call->name = builtin->name;
    call->variant = builtin->variant;
    if (call->n_args < least || (suffix != '*' && call->n_args > n_letters)) {
        bool is_short = call->n_args < least;
        size_t bound = is_short ? least : n_letters;

        return builtin_fail(call, "takes %s%zu argument%s, not %zu",
                            !suffix    ? ""
                            : is_short ? "at least "
                                       : "at most ",
                            bound, plural((long long)bound), call->n_args);
    }
    for (size_t i = 0; i < call->n_args; i++) {
        char letter = builtin->parameters[i < n_letters ? i : n_letters - 1];
        const char *wanted = argument_convert(call->work, letter, &call->args[i]);

        if (wanted)
            return builtin_fail(call, "needs %s as argument %zu, not %s", wanted, i + 1,
                                datum_describe(call->args[i]));
        if (letter == 's' || letter == 'S')
            work_spend(call->work, 4 * call->args[i].string.length);
    }
    return work_spend(call->work, 3 * STEP_COST) ? builtin->run(call) : NO_DATUM;
}
