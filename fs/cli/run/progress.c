#include "fs/cli/run/progress.h"

#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define ERASE_BELOW "\r\033[J"
#define DEFAULT_COLUMNS 80
#define DEFAULT_ROWS 24
#define BAR_MIN_COLUMNS 5
#define BAR_MAX_COLUMNS 30
#define COUNTS_COLUMNS 32 /* Left for the words beside a bar. */
#define PROBLEMS_SHOWN_MAX 3

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

int64_t field_number(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);

    return json_is_integer(number) ? json_integer_value(number) : -1;
}

bool status_is_reverted_by_hand(const json_t *status)
{
    return json_is_true(json_object_get(status, "reverted_by_hand"));
}

static const char *safe(struct arena *arena, const char *text)
{
    return printable(arena, bytes_of(text), strlen(text) * 4);
}

/* ---- A group's counts ---- */

struct gauge {
    int64_t total;
    int64_t done;
    int64_t busy;
    int64_t bad;
    const char *words;
};

static struct gauge gauge_of(struct arena *arena, const json_t *group, bool is_batch)
{
    static const char *const others[] = {"running", "starting", "unhealthy", "failed",
                                         "blocked", "outdated", "stopping"};
    SCOPED_TEXT words = {0};
    const json_t *counts = json_object_get(group, "counts");
    bool has_canaries = field_number(counts, "canaries_wanted") > 0;
    const char *goal = is_batch ? "complete" : "healthy";
    struct gauge gauge = {
        .total = field_number(counts, has_canaries ? "canaries_wanted" : "wanted"),
        .done = field_number(counts, has_canaries ? "canaries_healthy" : goal),
        .busy = field_number(counts, "starting") + field_number(counts, "running"),
        .bad = field_number(counts, "unhealthy") + field_number(counts, "failed") +
               field_number(counts, "blocked"),
    };

    if (has_canaries && gauge.bad == 0)
        gauge.busy = gauge.total - gauge.done;
    text_printf(&words, "%" PRId64 " of %" PRId64 " %s%s", gauge.done, gauge.total,
                has_canaries ? "canaries " : "", goal);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (field_number(counts, others[i]) > 0)
            text_printf(&words, ", %" PRId64 " %s", field_number(counts, others[i]), others[i]);
    gauge.words = arena_strdup(arena, words.data);
    return gauge;
}

/* While another version is being run, the counts are that one's. */
static const json_t *groups_of(const json_t *status, int64_t version)
{
    return field_number(status, "version") == version ? json_object_get(status, "groups") : NULL;
}

/* ---- Plain lines ---- */

static void tell(const struct progress *progress, json_t *told, const char *key, const char *line)
{
    SCOPED_ARENA arena = {0};

    if (!json_object_get(progress->told, key))
        printf("%s: %s\n", progress->job, safe(&arena, line));
    json_object_set_new(told, key, json_true());
}

/* A countdown, which follows a semicolon, makes no line of its own. */
static void problem_tell(const struct progress *progress, json_t *told, const json_t *problem)
{
    SCOPED_ARENA arena = {0};
    const char *message = field_text(problem, "message");

    tell(progress, told, arena_strndup(&arena, message, strcspn(message, ";")), message);
}

/* The counts say `progressing`, and the last words tell of an end. A status can show that end a
 * moment before the outcome does, which is read first. */
static bool word_is_news(const char *word)
{
    static const char *const told_otherwise[] = {"progressing", "healthy", "complete", "failed",
                                                 "reverted"};

    for (size_t i = 0; i < COUNT_OF(told_otherwise); i++)
        if (strcmp(word, told_otherwise[i]) == 0)
            return false;
    return true;
}

static void lines_tell(struct progress *progress, const json_t *status, int64_t version,
                       bool is_last)
{
    SCOPED_ARENA arena = {0};
    const json_t *groups = groups_of(status, version);
    const char *word = field_text(status, "status");
    json_t *told = json_object();
    json_t *item;
    size_t i;

    if (!is_last && word_is_news(word))
        tell(progress, told, word, word);
    json_array_foreach (groups, i, item) {
        const char *line = arena_printf(&arena, "group %s: %s", field_text(item, "name"),
                                        gauge_of(&arena, item, progress->is_batch).words);

        tell(progress, told, line, line);
    }
    json_array_foreach (is_last ? NULL : json_object_get(status, "notes"), i, item)
        tell(progress, told, json_string_value(item), json_string_value(item));
    json_array_foreach (is_last ? NULL : json_object_get(status, "problems"), i, item)
        problem_tell(progress, told, item);
    json_decref(progress->told);
    progress->told = told;
}

/* ---- The block ---- */

/* Nothing in it wraps or scrolls out of sight, so its rows can be counted. */
struct canvas {
    const struct progress *progress;
    struct text out;
    int n_columns;
    int max_rows;
    int column;
    int n_rows;
};

static struct canvas canvas_open(const struct progress *progress)
{
    struct winsize size = {0};

    (void)ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct canvas){progress, .n_columns = (size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1,
                           .max_rows = (size.ws_row ? size.ws_row : DEFAULT_ROWS) - 2};
}

/* How many bytes of the text fit into `*n_columns`, which becomes the width of those. */
static size_t text_fit(const char *text, int *n_columns)
{
    struct bytes bytes = bytes_of(text);
    size_t at = 0;
    int used = 0;

    while (at < bytes.length) {
        uint32_t code = 0;
        size_t length = utf8_decode(bytes, at, &code);
        int width = wcwidth((wchar_t)code);

        width = width < 0 ? 2 : width; /* The locale does not know it. */
        if (used + width > *n_columns)
            break;
        used += width;
        at += MAX(length, 1);
    }
    *n_columns = used;
    return at;
}

static void tone_print(const struct progress *progress, struct text *out, enum tone tone,
                       struct bytes text)
{
    static const int codes[] = {
        [TONE_GOOD] = 32, [TONE_BUSY] = 33, [TONE_BAD] = 31, [TONE_FAINT] = 2};

    if (progress->has_color && tone != TONE_PLAIN && text.length > 0)
        text_printf(out, "\033[%dm%.*s\033[m", codes[tone], (int)text.length, text.data);
    else
        text_append(out, text.data, text.length);
}

/* Up to that column at most. */
static void canvas_put(struct canvas *canvas, enum tone tone, const char *text, int end)
{
    int width = MIN(end, canvas->n_columns) - canvas->column;
    size_t length = text_fit(text, &width);

    tone_print(canvas->progress, &canvas->out, tone, (struct bytes){text, length});
    canvas->column += width;
}

/* The same, but what is too long ends in an ellipsis, after a whole word if one fits. */
static void canvas_put_words(struct canvas *canvas, enum tone tone, const char *text, int end)
{
    SCOPED_ARENA arena = {0};
    bool has_unicode = canvas->progress->has_unicode;
    int room = MIN(end, canvas->n_columns) - canvas->column;
    int width = room;

    if (text[text_fit(text, &width)]) {
        width = room - (has_unicode ? 1 : 3);

        size_t length = text_fit(text, &width);
        for (size_t at = length; at > 0; at--) {
            if (strchr(" ,;", text[at]) && !strchr(" ,;", text[at - 1])) {
                length = at;
                break;
            }
        }
        text = arena_printf(&arena, "%.*s%s", (int)length, text, has_unicode ? "…" : "...");
    }
    canvas_put(canvas, tone, text, end);
}

static void canvas_fill(struct canvas *canvas, enum tone tone, const char *cell, int end)
{
    SCOPED_TEXT cells = {0};

    for (int i = canvas->column; i < end; i++)
        text_puts(&cells, cell);
    canvas_put(canvas, tone, text_string(&cells), end);
}

static void canvas_break(struct canvas *canvas)
{
    text_puts(&canvas->out, "\n");
    canvas->column = 0;
    canvas->n_rows++;
}

/* Over as many rows as it takes and there are. */
static void paragraph_draw(struct canvas *canvas, enum tone tone, const char *text)
{
    SCOPED_ARENA arena = {0};

    for (text = safe(&arena, text); *text && canvas->n_rows < canvas->max_rows;) {
        int width = canvas->n_columns - 2;
        size_t length = text_fit(text, &width);
        const char *blank = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        bool is_last_row = canvas->n_rows + 1 == canvas->max_rows;

        length = blank ? (size_t)(blank - text) : length;
        canvas_fill(canvas, TONE_PLAIN, " ", 2);
        canvas_put_words(canvas, tone, is_last_row ? text : arena_strndup(&arena, text, length),
                         canvas->n_columns);
        canvas_break(canvas);
        text += length + (blank != NULL);
    }
}

/* Shapes tell the parts apart where there is no color. It is full only when all is done. */
static void bar_draw(struct canvas *canvas, struct gauge gauge, int width)
{
    const struct {
        int64_t until;
        enum tone tone;
        const char *cells[2];
    } parts[] = {
        {gauge.done, TONE_GOOD, {"#", "█"}},
        {gauge.done + gauge.busy, TONE_BUSY, {"=", "▒"}},
        {gauge.done + gauge.busy + gauge.bad, TONE_BAD, {"x", "x"}},
        {gauge.total, TONE_FAINT, {".", "·"}},
    };
    int start = canvas->column;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int64_t share = MIN(parts[i].until, gauge.total) * width;

        canvas_fill(canvas, parts[i].tone, parts[i].cells[canvas->progress->has_unicode],
                    start + (gauge.total > 0 ? (int)(share / gauge.total) : width));
    }
}

static int names_width(const json_t *groups, int limit)
{
    SCOPED_ARENA arena = {0};
    int widest = 0;

    for (size_t i = 0; i < json_array_size(groups); i++) {
        int width = limit;

        text_fit(safe(&arena, field_text(json_array_get(groups, i), "name")), &width);
        widest = MAX(widest, width);
    }
    return widest;
}

static void groups_draw(struct canvas *canvas, const json_t *groups)
{
    SCOPED_ARENA arena = {0};
    size_t n_groups = json_array_size(groups);
    size_t room = (size_t)MAX(canvas->max_rows - canvas->n_rows, 0);
    size_t n_shown = n_groups <= room ? n_groups : room - (room > 0);
    int name_end = 2 + names_width(groups, canvas->n_columns / 4);
    int bar_width =
        MAX(BAR_MIN_COLUMNS, MIN(BAR_MAX_COLUMNS, canvas->n_columns - name_end - COUNTS_COLUMNS));

    for (size_t i = 0; i < n_shown; i++) {
        const json_t *group = json_array_get(groups, i);
        struct gauge gauge = gauge_of(&arena, group, canvas->progress->is_batch);

        canvas_fill(canvas, TONE_PLAIN, " ", 2);
        canvas_put_words(canvas, TONE_PLAIN, safe(&arena, field_text(group, "name")), name_end);
        canvas_fill(canvas, TONE_PLAIN, " ", name_end + 1);
        bar_draw(canvas, gauge, bar_width);
        canvas_put_words(canvas, TONE_PLAIN, arena_printf(&arena, " %s", gauge.words),
                         canvas->n_columns);
        canvas_break(canvas);
    }
    if (n_shown < n_groups)
        paragraph_draw(canvas, TONE_FAINT,
                       arena_printf(&arena, "and %zu more groups", n_groups - n_shown));
}

/* Returns whether that was a change. What is typed meanwhile is still there for the shell. */
static bool echo_set(bool is_on)
{
    struct termios modes;

    if (tcgetattr(STDOUT_FILENO, &modes) != 0 || ((modes.c_lflag & ECHO) != 0) == is_on)
        return false;
    modes.c_lflag ^= ECHO;
    return tcsetattr(STDOUT_FILENO, TCSANOW, &modes) == 0;
}

/* The cursor rests above the block. There it stays right when the terminal changes its width and
 * wraps the rows anew. The echo of Enter would move it into the block. */
static void block_draw(struct progress *progress, const json_t *status, int64_t version)
{
    SCOPED_ARENA arena = {0};
    struct canvas canvas = canvas_open(progress);
    const json_t *notes = json_object_get(status, "notes");
    const json_t *problems = json_object_get(status, "problems");

    groups_draw(&canvas, groups_of(status, version));
    paragraph_draw(&canvas, TONE_FAINT,
                   arena_printf(&arena, "%s; %s", field_text(status, "status"),
                                field_text(status, "headline")));
    for (size_t i = 0; i < json_array_size(notes); i++)
        paragraph_draw(&canvas, TONE_BUSY, json_string_value(json_array_get(notes, i)));
    for (size_t i = 0; i < MIN(json_array_size(problems), PROBLEMS_SHOWN_MAX); i++)
        paragraph_draw(&canvas, TONE_BUSY, field_text(json_array_get(problems, i), "message"));
    progress->has_muted_echo |= echo_set(false);
    printf(ERASE_BELOW "\n%s\033[%dA", text_string(&canvas.out), canvas.n_rows + 1);
    progress->is_drawn = true;
    text_release(&canvas.out);
}

/* ---- Either ---- */

struct progress progress_open(const char *job, bool is_batch)
{
    const char *terminal = getenv("TERM");
    const char *no_color = getenv("NO_COLOR");
    struct progress progress = {job, .is_batch = is_batch};

    progress.is_terminal =
        isatty(STDOUT_FILENO) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
    progress.has_color = progress.is_terminal && !(no_color && *no_color);
    progress.has_unicode = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    (void)setvbuf(stdout, NULL, _IOFBF, BUFSIZ); /* A block that comes whole does not flicker. */
    return progress;
}

void progress_close(struct progress *progress)
{
    progress_erase(progress);
    json_decref(progress->told);
    progress->told = NULL;
}

bool progress_is_live(const struct progress *progress)
{
    pid_t foreground = progress->is_terminal ? tcgetpgrp(STDOUT_FILENO) : 0;

    return progress->is_terminal && (foreground < 0 || foreground == getpgrp());
}

void progress_show(struct progress *progress, const json_t *status, int64_t version)
{
    if (progress_is_live(progress))
        block_draw(progress, status, version);
    else
        lines_tell(progress, status, version, false);
    (void)fflush(stdout);
}

void progress_finish(struct progress *progress, const json_t *status, int64_t version)
{
    progress_erase(progress);
    if (progress_is_live(progress)) {
        struct canvas canvas = canvas_open(progress);

        groups_draw(&canvas, groups_of(status, version));
        (void)fputs(text_string(&canvas.out), stdout);
        text_release(&canvas.out);
    } else {
        lines_tell(progress, status, version, true);
    }
    (void)fflush(stdout);
}

void progress_erase(struct progress *progress)
{
    if (progress->is_drawn && progress_is_live(progress))
        (void)fputs(ERASE_BELOW, stdout);
    progress->is_drawn = false;
    if (progress->has_muted_echo && progress_is_live(progress)) {
        echo_set(true);
        progress->has_muted_echo = false;
    }
    (void)fflush(stdout);
}

void progress_say(struct progress *progress, enum tone tone, const char *format, ...)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT line = {0};
    va_list arguments;

    va_start(arguments, format);
    tone_print(progress, &line, tone,
               bytes_of(safe(&arena, arena_vprintf(&arena, format, arguments))));
    va_end(arguments);
    progress_erase(progress);
    printf("%s: %s\n", progress->job, text_string(&line));
    (void)fflush(stdout);
}
