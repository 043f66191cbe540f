#include "sched/template/syntax.h"

#include <ctype.h>

#include "sched/template/builtin.h"
#include "sched/template/scanner.h"

#define NO_SLOT (-1)

/* What one definition knows of its variables. */
struct scope {
    struct map slots; /* By name. */
    struct shadow {
        struct datum name;
        int64_t slot; /* What the name meant before. */
        struct shadow *older;
    } * shadows;
    size_t n_slots;
    bool in_range;
};

struct parser {
    struct work *work;
    struct scanner *scanner;
    struct program *program;
    struct scope *scope;
    struct map function_indexes; /* By name. */
    const struct builtin **functions;
    size_t n_functions;
    unsigned depth;
};

enum ending { ENDING_OF_SOURCE, ENDING_END, ENDING_ELSE };

static const struct pipeline *pipeline_parse(struct parser *parser, size_t variables_max);
static enum ending list_parse(struct parser *parser, const struct statement **list);

static void *part_new(struct parser *parser, size_t size)
{
    work_spend(parser->work, 4 * STEP_COST + size);
    return arena_alloc(parser->work->arena, 1, size);
}

static bool parser_descend(struct parser *parser)
{
    return ++parser->depth <= NESTING_MAX ||
           work_fail(parser->work, "this is nested more than %d levels deep", NESTING_MAX);
}

static int64_t variable_find(struct parser *parser, struct bytes name)
{
    const struct datum *slot = map_find(parser->work, &parser->scope->slots, datum_bytes(name));

    return name.length == 0 && !slot ? 0 : slot ? slot->integer : NO_SLOT;
}

static size_t variable_require(struct parser *parser, struct bytes name, size_t at)
{
    int64_t slot = variable_find(parser, name);

    if (slot != NO_SLOT)
        return (size_t)slot;
    if (work_is_sound(parser->work))
        parser->work->at = at;
    work_fail(parser->work,
              "$%s is not declared here; declare it with := outside the block that sets it",
              work_quote(parser->work, name));
    return 0;
}

static size_t variable_declare(struct parser *parser, struct bytes name)
{
    struct scope *scope = parser->scope;
    struct shadow *shadow = part_new(parser, sizeof *shadow);

    *shadow = (struct shadow){datum_bytes(name), name.length ? variable_find(parser, name) : 0,
                              scope->shadows};
    scope->shadows = shadow;
    map_set(parser->work, &scope->slots, shadow->name, datum_integer((int64_t)scope->n_slots));
    return scope->n_slots++;
}

static void variables_forget(struct parser *parser, const struct shadow *kept)
{
    struct scope *scope = parser->scope;

    for (; scope->shadows != kept; scope->shadows = scope->shadows->older)
        map_set(parser->work, &scope->slots, scope->shadows->name,
                datum_integer(scope->shadows->slot));
}

static const struct builtin *function_resolve(struct parser *parser, struct bytes name)
{
    struct work *work = parser->work;
    const struct datum *index = map_find(work, &parser->function_indexes, datum_bytes(name));

    if (index)
        return parser->functions[index->integer];
    work->at -= name.length;

    const struct builtin *function = builtin_find(work, name);
    work->at += name.length;
    map_set(work, &parser->function_indexes, datum_bytes(name),
            datum_integer((int64_t)parser->n_functions));
    return *ARENA_PUSH(work->arena, parser->functions, parser->n_functions) = function;
}

static void name_parse(struct parser *parser, struct term *term)
{
    struct bytes name = scanner_word(parser->scanner);
    bool is_true = bytes_equal(name, bytes_of("true"));

    if (name.length == 0) {
        scanner_refuse(parser->scanner, "a value");
    } else if (is_true || bytes_equal(name, bytes_of("false"))) {
        term->constant = datum_bool(is_true);
    } else if (!bytes_equal(name, bytes_of("nil"))) {
        term->kind = TERM_FUNCTION;
        term->function = function_resolve(parser, name);
    }
}

static struct bytes fields_parse(struct parser *parser)
{
    struct work *work = parser->work;
    size_t start = work->at;
    size_t end = start;

    while (scanner_skip(parser->scanner, ".") &&
           !isdigit((unsigned char)scanner_peek(parser->scanner, 0)) &&
           scanner_word(parser->scanner).length > 0)
        end = work->at;
    work->at = end;
    return bytes_between(work->source, start, end);
}

static void parentheses_parse(struct parser *parser, struct term *term)
{
    term->kind = TERM_PIPELINE;
    if (parser_descend(parser))
        term->pipeline = pipeline_parse(parser, 1);
    if (!scanner_skip(parser->scanner, ")"))
        scanner_refuse(parser->scanner, "\")\"");
    parser->depth--;
}

static struct term *term_parse(struct parser *parser)
{
    struct scanner *scanner = parser->scanner;
    struct term *term = part_new(parser, sizeof *term);

    term->at = parser->work->at;
    if (scanner_literal(scanner, &term->constant) || !work_is_sound(parser->work))
        return term;
    if (scanner_peek(scanner, 0) == '.') {
        term->kind = TERM_DOT;
    } else if (scanner_skip(scanner, "$")) {
        term->kind = TERM_VARIABLE;
        term->slot = variable_require(parser, scanner_word(scanner), term->at);
    } else if (scanner_skip(scanner, "(")) {
        parentheses_parse(parser, term);
    } else {
        name_parse(parser, term);
    }
    if (term->kind != TERM_CONSTANT)
        term->fields = fields_parse(parser);
    if (term->kind == TERM_DOT && term->fields.length == 0)
        scanner_skip(scanner, ".");
    return term;
}

static bool stage_ends(const struct parser *parser)
{
    char c = scanner_peek(parser->scanner, 0);

    return c == '|' || c == ')' || scanner_is_closing(parser->scanner);
}

static struct stage *stage_parse(struct parser *parser)
{
    struct work *work = parser->work;
    struct stage *stage = part_new(parser, sizeof *stage);
    struct term *last = term_parse(parser);

    for (stage->head = last; work_is_sound(work); stage->n_arguments++) {
        size_t end = work->at;

        scanner_blanks(parser->scanner);
        if (stage_ends(parser))
            break;
        if (work->at == end && scanner_peek(parser->scanner, 0) == '-' && last->fields.length > 0)
            work_fail(work, "a field's name cannot have a \"-\"; write index . \"the-name\"");
        if (work->at == end)
            scanner_refuse(parser->scanner, "a space or the end of the action");

        struct term *term = term_parse(parser);
        last->next = term;
        last = term;
    }
    return stage;
}

static void stages_parse(struct parser *parser, struct pipeline *pipeline)
{
    struct scanner *scanner = parser->scanner;
    struct work *work = parser->work;
    const struct stage **link = &pipeline->stages;

    do {
        scanner_blanks(scanner);
        if (pipeline->stages && scanner_peek(scanner, 0) != '|' && stage_ends(parser))
            break; /* Go lets a pipeline end in a bar. */

        struct stage *stage = stage_parse(parser);
        const struct term *head = stage->head;
        bool is_value =
            head->kind == TERM_CONSTANT || (head->kind == TERM_DOT && !head->fields.length);
        if (pipeline->stages && is_value && work_is_sound(work)) {
            work->at = head->at;
            work_fail(work, "a function must follow the |");
        }
        *link = stage;
        link = &stage->next;
    } while (work_is_sound(work) && !scanner_is_closing(scanner) && scanner_skip(scanner, "|"));
}

/* The names before := or =, where it stops. Stays if there are none. */
static size_t targets_parse(struct parser *parser, struct bytes *names, size_t names_max)
{
    struct scanner *scanner = parser->scanner;
    size_t start = parser->work->at;
    size_t count = 0;

    while (count < names_max && scanner_skip(scanner, "$")) {
        names[count++] = scanner_word(scanner);
        scanner_blanks(scanner);
        if (scanner_peek(scanner, 0) == ':' || scanner_peek(scanner, 0) == '=')
            return count;
        if (!scanner_skip(scanner, ","))
            break;
        scanner_blanks(scanner);
    }
    parser->work->at = start;
    return 0;
}

static const struct pipeline *pipeline_parse(struct parser *parser, size_t variables_max)
{
    struct pipeline *pipeline = part_new(parser, sizeof *pipeline);
    struct bytes names[COUNT_OF(pipeline->slots)] = {0};

    scanner_blanks(parser->scanner);

    size_t at = parser->work->at;
    size_t count = pipeline->n_slots = targets_parse(parser, names, variables_max);
    bool declares = count > 0 && scanner_skip(parser->scanner, ":=");
    if (count > 0 && !declares && !scanner_skip(parser->scanner, "="))
        scanner_refuse(parser->scanner, ":= or =");
    stages_parse(parser, pipeline);
    for (size_t i = 0; i < count; i++)
        pipeline->slots[i] =
            declares ? variable_declare(parser, names[i]) : variable_require(parser, names[i], at);
    return pipeline;
}

/* Of a block that began at `at`. */
static void ending_require(struct parser *parser, enum ending ending, size_t at)
{
    struct work *work = parser->work;

    if (ending == ENDING_END) {
        scanner_close(parser->scanner);
    } else if (work_is_sound(work)) {
        work->at = ending == ENDING_ELSE ? parser->scanner->opened_at : at;
        work_fail(work, ending == ENDING_ELSE ? "no if, with or range is left for this else"
                                              : "this block lacks its end");
    }
}

static enum ending branch_parse(struct parser *parser, struct statement *branch)
{
    struct scope *scope = parser->scope;
    bool was_in_range = scope->in_range;

    branch->pipeline = pipeline_parse(parser, branch->kind == STATEMENT_RANGE ? 2 : 1);
    scanner_close(parser->scanner);
    scope->in_range |= branch->kind == STATEMENT_RANGE;

    const struct shadow *kept = scope->shadows;
    enum ending ending = list_parse(parser, &branch->body);
    variables_forget(parser, kept);
    scope->in_range = was_in_range;
    return ending;
}

/* A loop takes the chain of `else if`, so that it does not count as nesting. */
static void block_parse(struct parser *parser, struct statement *block, enum statement_kind kind)
{
    const struct shadow *kept = parser->scope->shadows;
    struct statement *branch = block;

    block->kind = kind;

    enum ending ending = branch_parse(parser, block);
    while (ending == ENDING_ELSE) {
        scanner_blanks(parser->scanner);
        if (kind == STATEMENT_RANGE ||
            !scanner_keyword(parser->scanner, kind == STATEMENT_IF ? "if" : "with")) {
            scanner_close(parser->scanner);
            ending = list_parse(parser, &branch->otherwise);
            break;
        }

        struct statement *next = part_new(parser, sizeof *next);
        *next = (struct statement){.kind = kind, .at = parser->scanner->opened_at};
        branch->otherwise = next;
        branch = next;
        ending = branch_parse(parser, branch);
    }
    ending_require(parser, ending, block->at);
    variables_forget(parser, kept);
}

static struct bytes template_name_parse(struct parser *parser)
{
    struct datum name = NO_DATUM;

    scanner_blanks(parser->scanner);
    if (scanner_literal(parser->scanner, &name) && name.kind == DATUM_STRING)
        return name.string;
    scanner_refuse(parser->scanner, "a template's name in quotes");
    return bytes_of("");
}

static bool definition_is_blank(const struct definition *definition)
{
    for (const struct statement *next = definition->body; next; next = next->next)
        if (next->kind != STATEMENT_TEXT || bytes_trim(next->text).length > 0)
            return false;
    return true;
}

static void definition_add(struct parser *parser, struct bytes name, struct definition definition,
                           size_t at)
{
    struct work *work = parser->work;
    struct program *program = parser->program;
    const struct datum *index = map_find(work, &program->names, datum_bytes(name));

    if (index && definition_is_blank(&definition))
        return;
    if (index && !definition_is_blank(&program->definitions[index->integer])) {
        work->at = at;
        work_fail(work, "the template \"%s\" is defined twice", work_quote(parser->work, name));
    }
    map_set(work, &program->names, datum_bytes(name),
            datum_integer((int64_t)program->n_definitions));
    *ARENA_PUSH(work->arena, program->definitions, program->n_definitions) = definition;
}

static void definition_parse(struct parser *parser, struct bytes name)
{
    struct scope *outer = parser->scope;
    struct scope scope = {.n_slots = 1};
    struct definition definition = {0};
    size_t at = parser->scanner->opened_at;

    scanner_close(parser->scanner);
    parser->scope = &scope;
    ending_require(parser, list_parse(parser, &definition.body), at);
    parser->scope = outer;
    definition.n_slots = scope.n_slots;
    definition_add(parser, name, definition, at);
}

static void call_parse(struct parser *parser, struct statement *statement, bool is_block)
{
    statement->kind = STATEMENT_TEMPLATE;
    statement->text = template_name_parse(parser);
    scanner_blanks(parser->scanner);
    if (is_block || !scanner_is_closing(parser->scanner))
        statement->pipeline = pipeline_parse(parser, 1);
    if (is_block)
        definition_parse(parser, statement->text);
    else
        scanner_close(parser->scanner);
}

static void jump_parse(struct parser *parser, struct statement *statement, enum statement_kind kind)
{
    statement->kind = kind;
    if (!parser->scope->in_range)
        work_fail(parser->work, "break and continue belong inside a range");
    scanner_close(parser->scanner);
}

static void action_parse(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = parser->scanner;

    if (scanner_keyword(scanner, "if")) {
        block_parse(parser, statement, STATEMENT_IF);
    } else if (scanner_keyword(scanner, "with")) {
        block_parse(parser, statement, STATEMENT_WITH);
    } else if (scanner_keyword(scanner, "range")) {
        block_parse(parser, statement, STATEMENT_RANGE);
    } else if (scanner_keyword(scanner, "break")) {
        jump_parse(parser, statement, STATEMENT_BREAK);
    } else if (scanner_keyword(scanner, "continue")) {
        jump_parse(parser, statement, STATEMENT_CONTINUE);
    } else if (scanner_keyword(scanner, "template")) {
        call_parse(parser, statement, false);
    } else if (scanner_keyword(scanner, "block")) {
        call_parse(parser, statement, true);
    } else if (scanner_keyword(scanner, "define")) {
        if (parser->depth > 0)
            work_fail(parser->work, "define belongs outside every block");
        definition_parse(parser, template_name_parse(parser));
    } else {
        statement->kind = STATEMENT_PRINT;
        statement->pipeline = pipeline_parse(parser, 1);
        scanner_close(scanner);
    }
}

static struct statement *statement_add(struct parser *parser, const struct statement ***link,
                                       size_t at)
{
    struct statement *statement = part_new(parser, sizeof *statement);

    *statement = (struct statement){.kind = STATEMENT_TEXT, .at = at};
    **link = statement;
    *link = &statement->next;
    return statement;
}

static enum ending statements_parse(struct parser *parser, const struct statement **link)
{
    struct scanner *scanner = parser->scanner;

    while (work_spend(parser->work, 4 * STEP_COST)) {
        size_t at = parser->work->at;
        struct bytes text = scanner_text(scanner);

        if (text.length > 0)
            statement_add(parser, &link, at)->text = text;
        if (!scanner_open(scanner))
            break;
        if (scanner_comment(scanner))
            continue;
        scanner_blanks(scanner);
        if (scanner_keyword(scanner, "end"))
            return ENDING_END;
        if (scanner_keyword(scanner, "else"))
            return ENDING_ELSE;
        action_parse(parser, statement_add(parser, &link, scanner->opened_at));
    }
    return ENDING_OF_SOURCE;
}

/* Stops behind the keyword that ends the list. */
static enum ending list_parse(struct parser *parser, const struct statement **list)
{
    enum ending ending = parser_descend(parser) ? statements_parse(parser, list) : ENDING_OF_SOURCE;

    parser->depth--;
    return ending;
}

static struct bytes delimiter_choose(const char *wanted, const char *usual)
{
    return bytes_of(wanted && *wanted ? wanted : usual);
}

bool syntax_parse(struct work *work, const struct template_options *options,
                  struct program *program)
{
    struct scanner scanner = {
        .work = work,
        .left = delimiter_choose(options->left_delimiter, "{{"),
        .right = delimiter_choose(options->right_delimiter, "}}"),
    };
    struct scope scope = {.n_slots = 1};
    struct parser parser = {.work = work, .scanner = &scanner, .program = program, .scope = &scope};

    *program = (struct program){0};
    if (work->source.length > TEMPLATE_OUTPUT_MAX_BYTES)
        return work_fail(work, "a template is at most %zu MiB", TEMPLATE_OUTPUT_MAX_BYTES >> 20);

    enum ending ending = statements_parse(&parser, &program->main.body);
    program->main.n_slots = scope.n_slots;
    work->at = scanner.opened_at;
    if (ending != ENDING_OF_SOURCE)
        work_fail(work, "no block is open for this %s", ending == ENDING_END ? "end" : "else");
    return work_is_sound(work);
}
