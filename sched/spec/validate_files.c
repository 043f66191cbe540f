#include <string.h>

#include "sched/base/signals.h"
#include "sched/spec/build.h"
#include "sched/spec/validate.h"
#include "sched/template/template.h"

/* A path starts at the task's folder, even if it is absolute. Where a `${...}` leads, the node
 * judges. */
static void path_validate(struct source *source, struct view view, const char *name)
{
    long depth = 1;

    for (const char *part = view_string(view, name); *part && depth >= 0; part += *part == '/') {
        size_t length = strcspn(part, "/");

        if (length == 2 && strncmp(part, "..", 2) == 0)
            depth--;
        else if (length > 1 || (length == 1 && *part != '.'))
            depth++;
        part += length;
    }
    if (depth < 0)
        source_fault(source, view, name,
                     "%s leads out of the alloc's folder; use a path such as \"local/NAME\"", name);
}

static bool may_begin_with(const char *url, const char *scheme)
{
    const char *reference = strstr(url, "${");
    size_t length = strlen(scheme);

    if (reference && (size_t)(reference - url) < length)
        length = (size_t)(reference - url);
    return strncasecmp(url, scheme, length) == 0;
}

static void checksum_validate(struct source *source, struct view artifact)
{
    static const struct {
        const char *prefix;
        size_t n_digits;
    } kinds[] = {{"md5:", 32}, {"sha1:", 40}, {"sha256:", 64}, {"sha512:", 128}};
    const char *sum = json_string_value(json_object_get(view_get(artifact, "options"), "checksum"));

    if (!sum || strstr(sum, "${"))
        return;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strncmp(sum, kinds[i].prefix, strlen(kinds[i].prefix)) != 0)
            continue;

        const char *digits = sum + strlen(kinds[i].prefix);
        if (strlen(digits) != kinds[i].n_digits ||
            strspn(digits, "0123456789abcdefABCDEF") != kinds[i].n_digits)
            source_fault(source, artifact, "options", "checksum needs %zu hex digits after \"%s\"",
                         kinds[i].n_digits, kinds[i].prefix);
        return;
    }
    source_fault(source, artifact, "options",
                 "checksum must be \"KIND:DIGITS\", where KIND is md5, sha1, sha256 or sha512");
}

static void artifact_validate(struct source *source, struct view artifact)
{
    const char *url = view_string(artifact, "source");

    presence_validate(source, artifact, "artifact", "source");
    if (*url && !may_begin_with(url, "http://") && !may_begin_with(url, "https://"))
        source_fault(source, artifact, "source",
                     "source must begin with http:// or https://; git, hg, s3 and gcs are not "
                     "supported by jobfs");
    path_validate(source, artifact, "destination");
    checksum_validate(source, artifact);
}

/* Without its end. Empty past the last. */
static struct bytes line_find(struct bytes text, size_t at, int n_skipped)
{
    for (; at < text.length && n_skipped > 0; at++)
        n_skipped -= text.data[at] == '\n';

    const char *end = memchr(text.data + at, '\n', text.length - at);
    return (struct bytes){text.data + at, end ? (size_t)(end - text.data) - at : text.length - at};
}

/* In a heredoc, the line that has the fault, if the file has it as the template does. */
static uint32_t template_fault_offset(struct source *source, struct view template,
                                      const struct template_fault *fault)
{
    struct bytes file = source->evaluator.text;
    uint32_t at = source_offset(source, template, "data");

    if (file.length - at < 2 || strncmp(file.data + at, "<<", 2) != 0)
        return at;

    struct bytes line = line_find(bytes_of(view_string(template, "data")), 0, fault->line - 1);
    struct bytes meant = bytes_trim(line);
    struct bytes written = bytes_trim(line_find(file, at, fault->line));
    if (meant.length == 0 || !bytes_equal(meant, written))
        return at;

    int column = 1 + (int)(meant.data - line.data);
    size_t into = 0;
    for (; column < fault->column && into < written.length; column++)
        for (into++; into < written.length && (written.data[into] & 0xc0) == 0x80;)
            into++;
    return (uint32_t)((size_t)(written.data - file.data) + into);
}

static void data_validate(struct source *source, struct view template)
{
    struct template_options options = {view_string(template, "left_delimiter"),
                                       view_string(template, "right_delimiter"), false};
    struct template_fault fault = {0};

    if (evaluator_is_heard(&source->evaluator) &&
        template_check(bytes_of(view_string(template, "data")), &options, &fault) < 0)
        faults_add(source->evaluator.faults, template_fault_offset(source, template, &fault), NULL,
                   "line %d of this template: %s", fault.line, fault.message);
}

static void change_validate(struct source *source, struct view template)
{
    struct view script = view_block(template, "change_script");
    struct view wait = view_block(template, "wait");
    int mode = view_choice(template, "change_mode");

    if (mode == CHANGE_SIGNAL && view_int(template, "env"))
        source_fault(
            source, template, "change_mode",
            "a signal cannot change a task's environment; with env = true use \"restart\"");
    if (mode == CHANGE_SIGNAL && !signal_parse(view_string(template, "change_signal")))
        source_fault(source, template, "change_signal",
                     "change_signal must be a name such as \"SIGHUP\"");
    if (mode == CHANGE_SCRIPT && !view_exists(script))
        source_fault(source, template, "change_mode",
                     "change_mode = \"script\" needs a change_script block");
    else if (mode == CHANGE_SCRIPT)
        presence_validate(source, script, "change_script", "command");
    if (view_get(wait, "max") && view_number(wait, "min") > view_number(wait, "max"))
        source_fault(source, wait, "min", "wait's min cannot be above its max");
}

static void template_validate(struct source *source, struct view template, json_t *destinations)
{
    const char *destination = view_string(template, "destination");
    bool has_data = *view_string(template, "data") != '\0';
    bool has_source = *view_string(template, "source") != '\0';

    if (has_data == has_source)
        source_fault(source, template, "source", "this template needs data or source%s",
                     has_data ? ", not both" : "");
    else if (has_data)
        data_validate(source, template);
    path_validate(source, template, "source");
    presence_validate(source, template, "template", "destination");
    path_validate(source, template, "destination");
    if (*destination && !set_add(destinations, destination))
        source_fault(source, template, "destination",
                     "another template of this task already has this destination");
    if (template_mode_build(template) < 0)
        source_fault(source, template, "perms", "perms must be in octal, such as \"644\"");
    change_validate(source, template);
}

static void mount_validate(struct source *source, struct view mount, struct view task,
                           struct view group)
{
    const char *volume = view_string(mount, "volume");

    presence_validate(source, mount, "volume_mount", "volume");
    presence_validate(source, mount, "volume_mount", "destination");
    if (view_is(task, "driver", DRIVER_RAW_EXEC))
        source_fault(source, mount, "",
                     "volume_mount needs the exec or docker driver; a raw_exec task sees the "
                     "node's folders where they are");
    if (*volume && !view_exists(view_keyed(group, "volume", volume)))
        source_fault(source, mount, "volume", "this group has no volume block with that label");
}

void files_validate(struct source *source, struct view task, struct view group)
{
    json_auto_t *destinations = json_object();

    for (struct blocks each = view_blocks(task, "artifact"); blocks_next(&each);)
        artifact_validate(source, each.view);
    for (struct blocks each = view_blocks(task, "template"); blocks_next(&each);)
        if (!source_is_unsure(source, each.view))
            template_validate(source, each.view, destinations);
    for (struct blocks each = view_blocks(task, "volume_mount"); blocks_next(&each);)
        mount_validate(source, each.view, task, group);
}

void volumes_validate(struct source *source, struct view group)
{
    for (struct blocks each = view_blocks(group, "volume"); blocks_next(&each);) {
        struct view volume = each.view;

        presence_validate(source, volume, "volume", "source");
        if (strlen(view_string(volume, "source")) > NAME_MAX_BYTES)
            source_fault(source, volume, "source", "a volume's source has at most %d bytes",
                         NAME_MAX_BYTES);
        if (view_is(volume, "access_mode", "single-node-reader-only") &&
            !view_int(volume, "read_only") && !source_is_unsure(source, volume))
            source_fault(source, volume, "access_mode", "this access_mode needs read_only = true");
    }
}
