/* Walks the tree, and holds the entry points. */
#include <errno.h>
#include <stdlib.h>

#include "sched/base/suggest.h"
#include "sched/template/builtin.h"
#include "sched/template/print.h"
#include "sched/template/syntax.h"

#define DEPTH_MAX 1000 /* Of blocks and calls of templates together. */
#define FEW_ARGUMENTS 4

struct renderer {
    struct session session;
    struct work *work;
    const struct program *program;
    bool error_on_missing_key;
    struct text *out;
    struct datum *slots;
    unsigned depth;
};

/* What a function or method is called with. */
struct arguments {
    const struct term *terms;
    size_t n_terms;
    const struct datum *piped; /* Or NULL. */
};

enum flow { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE };

static struct datum term_evaluate(struct renderer *renderer, const struct term *term,
                                  struct datum dot, struct arguments arguments);
static enum flow list_run(struct renderer *renderer, const struct statement *list,
                          struct datum dot);

static struct datum short_circuit(struct renderer *renderer, const struct builtin *function,
                                  struct datum dot, struct arguments arguments)
{
    const struct term *term = arguments.terms;
    struct datum value = NO_DATUM;

    if (arguments.n_terms == 0 && !arguments.piped)
        work_fail(renderer->work, "%s takes at least 1 argument, not 0", function->name);
    for (size_t i = 0; i < arguments.n_terms; i++, term = term->next) {
        value = term_evaluate(renderer, term, dot, (struct arguments){0});
        if (datum_is_true(value) == (function->variant != 0))
            return value;
    }
    return arguments.piped ? *arguments.piped : value;
}

static struct datum function_call(struct renderer *renderer, const struct builtin *function,
                                  struct datum receiver, struct datum dot,
                                  struct arguments arguments)
{
    struct work *work = renderer->work;
    struct datum few[FEW_ARGUMENTS];
    struct invocation call = {&renderer->session, work, .receiver = receiver, .args = few};
    size_t at = work->at;

    if (!function->run)
        return short_circuit(renderer, function, dot, arguments);
    if (arguments.n_terms >= FEW_ARGUMENTS)
        call.args = arena_alloc(work->arena, arguments.n_terms + 1, sizeof *call.args);
    for (const struct term *term = arguments.terms; call.n_args < arguments.n_terms;
         term = term->next)
        call.args[call.n_args++] = term_evaluate(renderer, term, dot, (struct arguments){0});
    if (arguments.piped)
        call.args[call.n_args++] = *arguments.piped;
    work->at = at;
    return work_is_sound(work) ? builtin_invoke(function, &call) : NO_DATUM;
}

static void field_refuse(struct renderer *renderer, struct datum owner, struct bytes name)
{
    struct suggestion suggestion = {.word = work_quote(renderer->work, name)};

    for (size_t i = 0; owner.kind == DATUM_RECORD && owner.record.type->fields[i]; i++)
        suggestion_offer(&suggestion, owner.record.type->fields[i]);
    if (suggestion.best)
        work_fail(renderer->work, "%s has no field .%s; did you mean .%s?", datum_describe(owner),
                  suggestion.word, suggestion.best);
    else if (owner.kind == DATUM_NIL)
        work_fail(renderer->work, "there is no value to take .%s from", suggestion.word);
    else
        work_fail(renderer->work, "%s has no field .%s", datum_describe(owner), suggestion.word);
}

static struct datum field_read(struct renderer *renderer, struct datum owner, struct bytes name)
{
    struct work *work = renderer->work;
    const struct datum *field = NULL;

    if (owner.kind == DATUM_RECORD) {
        field = record_field(owner, name);
    } else if (owner.kind == DATUM_ITEM && bytes_equal(name, bytes_of("Key"))) {
        field = &owner.item->key;
    } else if (owner.kind == DATUM_ITEM &&
               (bytes_equal(name, bytes_of("Value")) || bytes_equal(name, bytes_of("String")))) {
        field = &owner.item->value;
    } else if (owner.kind == DATUM_MAP && owner.map->kind != MAP_SCRATCH) {
        field = map_find(work, owner.map, datum_bytes(name));
        if (!field && renderer->error_on_missing_key)
            work_fail(work, "there is no key .%s, and error_on_missing_key is set",
                      work_quote(renderer->work, name));
        return field ? *field : map_zero(work, owner.map);
    }
    if (!field)
        field_refuse(renderer, owner, name);
    return field ? *field : NO_DATUM;
}

static void arguments_refuse(struct renderer *renderer, struct arguments arguments)
{
    if (arguments.n_terms > 0 || arguments.piped)
        work_fail(renderer->work, "this is no function, so it takes no arguments");
}

/* The arguments go to the last field. */
static struct datum fields_follow(struct renderer *renderer, struct datum value,
                                  struct bytes fields, struct datum dot, struct arguments arguments)
{
    if (value.kind == DATUM_NIL && !renderer->error_on_missing_key)
        return value;
    for (size_t at = 0; at < fields.length;) {
        size_t end = bytes_search(fields, at + 1, bytes_of("."));
        struct bytes name = bytes_between(fields, at + 1, end);
        struct arguments given = end == fields.length ? arguments : (struct arguments){0};
        const struct builtin *method = builtin_find_method(value, name);

        if (!work_spend(renderer->work, 3 * STEP_COST + name.length))
            break;
        if (method) {
            value = function_call(renderer, method, value, dot, given);
        } else {
            value = field_read(renderer, value, name);
            arguments_refuse(renderer, given);
        }
        at = end;
    }
    return value;
}

static struct datum pipeline_evaluate(struct renderer *renderer, const struct pipeline *pipeline,
                                      struct datum dot)
{
    struct datum value = NO_DATUM;

    for (const struct stage *stage = pipeline->stages; stage; stage = stage->next) {
        struct datum piped = value;
        struct arguments arguments = {stage->head->next, stage->n_arguments,
                                      stage == pipeline->stages ? NULL : &piped};

        value = term_evaluate(renderer, stage->head, dot, arguments);
        if (stage->head->kind == TERM_CONSTANT && value.kind == DATUM_NIL)
            work_fail(renderer->work, "nil can only be an argument");
    }
    for (size_t i = 0; i < pipeline->n_slots; i++)
        renderer->slots[pipeline->slots[i]] = value;
    return value;
}

static struct datum term_evaluate(struct renderer *renderer, const struct term *term,
                                  struct datum dot, struct arguments arguments)
{
    bool has_fields = term->fields.length > 0;
    struct datum value = dot;

    renderer->work->at = term->at;
    if (!work_spend(renderer->work, STEP_COST))
        return NO_DATUM;
    if (!has_fields && term->kind != TERM_FUNCTION)
        arguments_refuse(renderer, arguments);
    switch (term->kind) {
    case TERM_CONSTANT:
        return term->constant;
    case TERM_DOT:
        break;
    case TERM_VARIABLE:
        value = renderer->slots[term->slot];
        break;
    case TERM_FUNCTION:
        value = function_call(renderer, term->function, NO_DATUM, dot,
                              has_fields ? (struct arguments){0} : arguments);
        break;
    case TERM_PIPELINE:
        renderer->depth++;
        value = pipeline_evaluate(renderer, term->pipeline, dot);
        renderer->depth--;
        break;
    }
    renderer->work->at = term->at;
    return has_fields ? fields_follow(renderer, value, term->fields, dot, arguments) : value;
}

static uint64_t rounds_count(struct renderer *renderer, struct datum over)
{
    if (over.kind == DATUM_LIST)
        return over.list.count;
    if (over.kind == DATUM_MAP)
        return over.map->count;
    if (over.kind == DATUM_COUNTER)
        return over.counter.to > over.counter.from
                   ? (uint64_t)over.counter.to - (uint64_t)over.counter.from
                   : 0;
    if (over.kind != DATUM_NIL)
        work_fail(renderer->work, "range needs a list, a map or an integer, not %s",
                  datum_describe(over));
    return 0;
}

/* False if there was no round. */
static bool range_run(struct renderer *renderer, const struct statement *range, struct datum over)
{
    const struct pipeline *pipeline = range->pipeline;

    if (over.kind == DATUM_INTEGER && pipeline->n_slots > 1)
        work_fail(renderer->work, "a range over an integer sets one variable, not two");
    if (over.kind == DATUM_INTEGER)
        over = (struct datum){DATUM_COUNTER, .counter = {0, over.integer}};

    const struct entry *const *entries =
        over.kind == DATUM_MAP ? map_entries(renderer->work, over.map) : NULL;
    uint64_t count = rounds_count(renderer, over);
    for (uint64_t i = 0; i < count && work_spend(renderer->work, STEP_COST); i++) {
        struct entry round = {.key = datum_integer((int64_t)i)};

        if (entries)
            round = *entries[i];
        else if (over.kind == DATUM_LIST)
            round.value = over.list.items[i];
        else
            round.value = datum_integer(over.counter.from + (int64_t)i);
        if (pipeline->n_slots > 0) {
            renderer->slots[pipeline->slots[0]] = round.key;
            renderer->slots[pipeline->slots[pipeline->n_slots - 1]] = round.value;
        }
        if (list_run(renderer, range->body, round.value) == FLOW_BREAK)
            break;
        renderer->work->at = range->at;
    }
    return count > 0;
}

static enum flow block_run(struct renderer *renderer, const struct statement *block,
                           struct datum dot)
{
    /* An `else` that holds nothing but another block is a link in a chain, and costs no depth. */
    for (;; block = block->otherwise) {
        struct datum value = pipeline_evaluate(renderer, block->pipeline, dot);
        const struct statement *otherwise = block->otherwise;

        if (block->kind == STATEMENT_RANGE && range_run(renderer, block, value))
            return FLOW_ON;
        if (block->kind != STATEMENT_RANGE && datum_is_true(value))
            return list_run(renderer, block->body, block->kind == STATEMENT_WITH ? value : dot);
        if (!otherwise || otherwise->next || otherwise->kind != block->kind)
            return list_run(renderer, otherwise, dot);
    }
}

static void definition_run(struct renderer *renderer, const struct definition *definition,
                           struct datum dot)
{
    struct datum *outer = renderer->slots;
    struct work *work = renderer->work;

    /* Recursion multiplies the slots, so they weigh more than it takes to clear them. */
    if (!work_spend(work, 2 * STEP_COST + 4 * definition->n_slots * sizeof *outer))
        return;
    renderer->slots = heap_alloc(definition->n_slots, sizeof *outer);
    renderer->slots[0] = dot;
    list_run(renderer, definition->body, dot);
    free(renderer->slots);
    renderer->slots = outer;
}

static void named_run(struct renderer *renderer, struct bytes name, struct datum dot)
{
    const struct program *program = renderer->program;
    const struct datum *index = map_find(renderer->work, &program->names, datum_bytes(name));

    if (index)
        definition_run(renderer, &program->definitions[index->integer], dot);
    else
        work_fail(renderer->work, "no template of this name is defined");
}

static void value_write(struct renderer *renderer, struct datum value)
{
    if (value.kind == DATUM_NIL)
        work_puts(renderer->work, renderer->out, "<no value>");
    else if (value.kind == DATUM_COUNTER)
        work_fail(renderer->work, "a loop cannot be printed; range over it");
    else
        print_datum(renderer->work, renderer->out, value);
}

static enum flow statement_run(struct renderer *renderer, const struct statement *statement,
                               struct datum dot)
{
    const struct pipeline *pipeline = statement->pipeline;
    struct datum value = NO_DATUM;

    switch (statement->kind) {
    case STATEMENT_TEXT:
        work_append(renderer->work, renderer->out, statement->text);
        break;
    case STATEMENT_PRINT:
        value = pipeline_evaluate(renderer, pipeline, dot);
        if (pipeline->n_slots == 0)
            value_write(renderer, value);
        break;
    case STATEMENT_IF:
    case STATEMENT_WITH:
    case STATEMENT_RANGE:
        return block_run(renderer, statement, dot);
    case STATEMENT_TEMPLATE:
        if (pipeline)
            value = pipeline_evaluate(renderer, pipeline, dot);
        renderer->work->at = statement->at;
        named_run(renderer, statement->text, value);
        break;
    case STATEMENT_BREAK:
        return FLOW_BREAK;
    case STATEMENT_CONTINUE:
        return FLOW_CONTINUE;
    }
    return FLOW_ON;
}

static enum flow list_run(struct renderer *renderer, const struct statement *list, struct datum dot)
{
    struct work *work = renderer->work;
    enum flow flow = FLOW_ON;

    if (++renderer->depth > DEPTH_MAX)
        work_fail(work, "templates and their blocks call each other more than %d levels deep",
                  DEPTH_MAX);
    for (; list && flow == FLOW_ON && work_spend(work, STEP_COST / 2); list = list->next) {
        work->at = list->at;
        flow = statement_run(renderer, list, dot);
    }
    renderer->depth--;
    return flow;
}

int template_check(struct bytes text, const struct template_options *options,
                   struct template_fault *fault)
{
    SCOPED_ARENA scratch = {0};
    struct work work = {.arena = &scratch, .source = text, .fault = fault};
    struct program program;

    *fault = (struct template_fault){0};
    return syntax_parse(&work, options ? options : &(struct template_options){0}, &program)
               ? 0
               : -EINVAL;
}

enum template_outcome template_render(struct arena *arena, struct bytes text,
                                      const struct template_options *options,
                                      const struct template_world *world, struct bytes *out,
                                      struct template_fault *fault)
{
    SCOPED_ARENA scratch = {0};
    SCOPED_TEXT rendered = {0};
    struct work work = {.arena = &scratch, .source = text, .fault = fault};
    struct program program;
    struct renderer renderer = {
        .session = {.world = world, .scratch = {.kind = MAP_SCRATCH}},
        .work = &work,
        .program = &program,
        .error_on_missing_key = options && options->error_on_missing_key,
        .out = &rendered,
    };

    *fault = (struct template_fault){0};
    *out = bytes_of("");
    if (syntax_parse(&work, options ? options : &(struct template_options){0}, &program))
        definition_run(&renderer, &program.main, NO_DATUM);
    session_release(&renderer.session);
    if (work_has_room(&work, &rendered, 0))
        *out =
            (struct bytes){arena_strndup(arena, rendered.data, rendered.length), rendered.length};
    return work.outcome;
}
