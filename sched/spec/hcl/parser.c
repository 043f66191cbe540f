#include "sched/spec/hcl/parser.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct bytes hcl_span_bytes(struct bytes text, struct hcl_span span)
{
    if (span.at == span.end)
        return bytes_of("");
    return (struct bytes){text.data + span.at, span.end - span.at};
}

static struct frame *top(const struct hcl_parser *parser)
{
    return &parser->frames[parser->n_frames - 1];
}

void parser_fail(struct hcl_parser *parser, const char *fault)
{
    error_set(&parser->fault, EINVAL, "%s", fault);
    parser->fault_at = parser->token.span.at;
}

/* Only symbols are quoted: anything else may be part of a secret. */
static const char *token_describe(const struct hcl_parser *parser, struct arena *arena)
{
    struct bytes word = hcl_span_bytes(parser->lexer.text, parser->token.span);

    switch (parser->token.kind) {
    case TOKEN_END:
        return "the end of the text";
    case TOKEN_NEWLINE:
        return "the end of the line";
    case TOKEN_NAME:
        return "a name";
    case TOKEN_NUMBER:
        return "a number";
    case TOKEN_QUOTE:
    case TOKEN_HEREDOC:
    case TOKEN_LITERAL:
        return "a string";
    case TOKEN_TEMPLATE_END:
        return "the end of the string";
    case TOKEN_SYMBOL:
    case TOKEN_INTERPOLATION:
    case TOKEN_DIRECTIVE:
        break;
    }
    return arena_printf(arena, "\"%.*s\"", (int)word.length, word.data);
}

void parser_fail_expecting(struct hcl_parser *parser, const char *expected)
{
    SCOPED_ARENA arena = {0};

    parser_fail(parser, arena_printf(&arena, "found %s, but expected %s",
                                     token_describe(parser, &arena), expected));
}

bool parser_sees(const struct hcl_parser *parser, const char *word)
{
    const struct token *token = &parser->token;

    return (token->kind == TOKEN_NAME || token->kind == TOKEN_SYMBOL) &&
           parser->lexer.text.data[token->span.at] == word[0] &&
           bytes_equal(hcl_span_bytes(parser->lexer.text, token->span), bytes_of(word));
}

void parser_take(struct hcl_parser *parser)
{
    parser->has_token = false;
    parser->taken_end = parser->token.span.end;
}

bool parser_accept(struct hcl_parser *parser, const char *word)
{
    if (!parser_sees(parser, word))
        return false;
    parser_take(parser);
    return true;
}

bool parser_expect(struct hcl_parser *parser, const char *word)
{
    char quoted[16];

    if (parser_accept(parser, word))
        return true;
    snprintf(quoted, sizeof quoted, "\"%s\"", word);
    parser_fail_expecting(parser, quoted);
    return false;
}

void parser_open(struct hcl_parser *parser, bool skips_newlines)
{
    top(parser)->skips_newlines = skips_newlines;
    if (++top(parser)->depth > HCL_NESTING_MAX)
        parser_fail(parser, "this is nested more than 64 levels deep");
    parser_take(parser);
}

static void child_add(struct hcl_parser *parser, struct hcl_node child)
{
    struct frame *frame = top(parser);
    struct hcl_node *node = &frame->node;

    if (node->n_children == 0) {
        frame->first_child = child;
    } else if (parser->arena) {
        node->children = arena_grow(parser->arena, node->children, node->n_children, sizeof child);
        node->children[0] = frame->first_child;
        node->children[node->n_children] = child;
    }
    node->n_children++;
}

void parser_take_leaf(struct hcl_parser *parser, enum hcl_kind kind)
{
    const struct token *token = &parser->token;

    child_add(parser, (struct hcl_node){.kind = kind, .span = token->span, .word = token->word});
    parser_take(parser);
}

static struct hcl_node frame_node(const struct hcl_parser *parser, const struct frame *frame)
{
    struct hcl_node node = frame->node;
    bool only_joins =
        node.kind == HCL_CONDITIONAL || node.kind == HCL_CHAIN || node.kind == HCL_TRAVERSAL;

    if (node.n_children == 1 && only_joins)
        return frame->first_child;
    if (node.n_children == 1 && parser->arena)
        node.children = arena_copy(parser->arena, &frame->first_child, 1, sizeof node);
    node.span.end = parser->taken_end;
    return node;
}

struct frame *parser_begin(struct hcl_parser *parser, rule_fn *rule, enum hcl_kind kind)
{
    struct frame frame = {
        .rule = rule,
        .node = {.kind = kind, .span = parser->token.span, .word = parser->token.word},
    };

    if (parser->n_frames > 0) {
        frame.depth = top(parser)->depth;
        frame.skips_newlines = top(parser)->skips_newlines;
        frame.marker = top(parser)->marker;
    }
    if (parser->n_frames == parser->capacity) {
        parser->capacity = parser->capacity * 2 + 16;
        parser->frames = heap_resize(parser->frames, parser->capacity, sizeof frame);
    }
    parser->frames[parser->n_frames++] = frame;
    return top(parser);
}

void parser_end(struct hcl_parser *parser)
{
    struct hcl_node node = frame_node(parser, top(parser));

    if (--parser->n_frames == 1 && parser->watched)
        parser->n_watched +=
            bytes_equal(hcl_span_bytes(parser->lexer.text, node.word), bytes_of(parser->watched));
    child_add(parser, node);
}

void parser_wrap(struct hcl_parser *parser)
{
    struct frame *frame = top(parser);

    frame->first_child = frame_node(parser, frame);
    frame->node.children = NULL;
    frame->node.n_children = 1;
}

static bool token_fetch(struct hcl_parser *parser)
{
    const struct frame *frame = top(parser);
    struct lexer *lexer = &parser->lexer;

    while (!parser->has_token) {
        if (frame->in_template ? !lexer_read_template(lexer, frame->marker, &parser->token)
                               : !lexer_read_code(lexer, &parser->token))
            break;
        parser->has_token = !(frame->skips_newlines && parser->token.kind == TOKEN_NEWLINE);
    }
    if (lexer->fault) {
        parser_fail(parser, lexer->fault);
        parser->fault_at = lexer->fault_at;
    }
    return parser->has_token;
}

static void parser_run(struct hcl_parser *parser)
{
    if (parser->n_frames == 0)
        parser_begin(parser, body_rule, HCL_FILE);
    while (!parser->fault.code && token_fetch(parser)) {
        if (parser->token.kind == TOKEN_END && parser->n_frames == 1)
            return;
        top(parser)->rule(parser, top(parser));
    }
}

struct hcl_parser *hcl_parser_new(const char *watched)
{
    struct hcl_parser *parser = heap_alloc(1, sizeof *parser);

    parser->watched = watched;
    return parser;
}

void hcl_parser_free(struct hcl_parser *parser)
{
    if (parser)
        free(parser->frames);
    free(parser);
}

struct hcl_progress hcl_parser_advance(struct hcl_parser *parser, struct bytes text)
{
    const struct lexer *lexer = &parser->lexer;

    parser->lexer.text = text;
    parser_run(parser);

    bool in_item = parser->n_frames > 1;
    bool is_open = in_item || lexer->at < text.length || lexer->comment == COMMENT_BLOCK;
    return (struct hcl_progress){
        .state = parser->fault.code ? HCL_BROKEN
                 : is_open          ? HCL_CUT_OFF
                                    : HCL_WHOLE,
        .n_items = parser->frames[0].node.n_children,
        .n_watched = parser->n_watched,
        .begun = in_item ? parser->frames[1].node.word : lexer_pending_word(lexer),
    };
}

/* Blames the innermost thing that can swallow many lines. */
static void cut_off_explain(const struct hcl_parser *parser, struct hcl_file *file)
{
    if (parser->lexer.comment == COMMENT_BLOCK) {
        file->fault = "the text ends inside the comment that begins here; it lacks its */";
        file->fault_at = parser->lexer.comment_at;
        return;
    }
    file->fault = "the text ends in the middle of this";
    file->fault_at = parser->n_frames > 1 ? parser->frames[1].node.span.at : parser->lexer.at;
    for (size_t i = parser->n_frames; i-- > 0;) {
        const struct frame *frame = &parser->frames[i];
        struct bytes word = hcl_span_bytes(parser->lexer.text, frame->node.word);

        if (frame->node.kind == HCL_HEREDOC)
            file->fault = "the text ends inside the heredoc that begins here; no line closes it";
        else if (frame->node.kind == HCL_BLOCK && frame->depth > parser->frames[i - 1].depth)
            file->fault = arena_printf(parser->arena,
                                       "the text ends inside the %s block that begins here; it is "
                                       "cut off, or a } is missing",
                                       printable(parser->arena, word, 64));
        else
            continue;
        file->fault_at = frame->node.span.at;
        return;
    }
}

struct hcl_file hcl_parse(struct arena *arena, struct bytes text)
{
    struct hcl_parser parser = {.arena = arena};
    struct hcl_file file = {.progress = hcl_parser_advance(&parser, text)};

    if (file.progress.state == HCL_BROKEN) {
        file.fault = arena_strdup(arena, parser.fault.message);
        file.fault_at = parser.fault_at;
    } else if (file.progress.state == HCL_CUT_OFF) {
        /* It may lack no more than the last newline. */
        cut_off_explain(&parser, &file);
        parser.lexer.is_final = true;
        parser_run(&parser);
        if (!parser.fault.code)
            file = (struct hcl_file){.progress.n_items = parser.frames[0].node.n_children};
    }
    file.root = frame_node(&parser, &parser.frames[0]);
    free(parser.frames);
    return file;
}
