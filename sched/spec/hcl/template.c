/* The grammar of quoted strings and heredocs.
 *
 * The frame on top decides how the next token is read. So a rule that takes the last token of code
 * must leave a template's frame on top in that same step, and the reverse. */
#include "sched/spec/hcl/parser.h"

static void parts_rule(struct hcl_parser *parser, struct frame *frame);

static bool code_close(struct hcl_parser *parser)
{
    if (parser_accept(parser, "}") || parser_accept(parser, "~}"))
        return true;
    parser_fail_expecting(parser, "\"}\"; to pass ${...} or %{...} on as it stands, as to a shell, "
                                  "write $${...} or %%{...}");
    return false;
}

static void interpolation_rule(struct hcl_parser *parser, struct frame *frame)
{
    switch (frame->phase++) {
    case 0:
        parser_open(parser, true);
        break;
    case 1:
        expression_begin(parser);
        break;
    default:
        if (code_close(parser))
            parser_end(parser);
    }
}

/* From the keyword of %{ if } or %{ for } to the brace that closes its end. */
static void directive_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { KEYWORD, CONDITION, PARTS, NEXT_KEYWORD, CLOSE };
    bool is_if = frame->node.kind == HCL_IF_DIRECTIVE;

    switch (frame->phase++) {
    case KEYWORD:
        if (is_if) {
            parser_take(parser);
        } else {
            frame->phase = PARTS;
            binding_begin(parser);
        }
        break;
    case CONDITION:
        expression_begin(parser);
        break;
    case PARTS:
        if (parser_sees(parser, "}") || parser_sees(parser, "~}"))
            parser_begin(parser, parts_rule, HCL_PARTS);
        else
            code_close(parser);
        break;
    case NEXT_KEYWORD:
        if (is_if && frame->node.n_children == 2 && parser_accept(parser, "else"))
            frame->phase = PARTS;
        else
            parser_expect(parser, is_if ? "endif" : "endfor");
        break;
    default:
        if (code_close(parser))
            parser_end(parser);
    }
}

static void directive_begin(struct hcl_parser *parser, const struct frame *frame)
{
    if (parser_sees(parser, "if"))
        parser_begin(parser, directive_rule, HCL_IF_DIRECTIVE);
    else if (parser_sees(parser, "for"))
        parser_begin(parser, directive_rule, HCL_FOR_DIRECTIVE);
    else if (frame->node.kind == HCL_PARTS)
        parser_end(parser); /* The directive that it is in judges the word. */
    else
        parser_fail_expecting(parser, "\"if\" or \"for\"; to pass %{ on as it stands, write %%{");
}

static void parts_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum token_kind kind = parser->token.kind;
    bool follows_directive_sign = !frame->in_template;

    frame->in_template = true;
    if (frame->phase == 0) {
        frame->phase = 1;
        parser_open(parser, true);
    } else if (follows_directive_sign) {
        directive_begin(parser, frame);
    } else if (kind == TOKEN_LITERAL) {
        parser_take_leaf(parser, HCL_LITERAL);
    } else if (kind == TOKEN_INTERPOLATION) {
        parser_begin(parser, interpolation_rule, HCL_INTERPOLATION);
    } else if (kind == TOKEN_DIRECTIVE) {
        frame->in_template = false;
        parser_take(parser);
    } else if (frame->node.kind == HCL_PARTS) {
        parser_fail_expecting(parser, "%{ endif } or %{ endfor }");
    } else {
        parser_take(parser);
        parser_end(parser);
    }
}

static void label_rule(struct hcl_parser *parser, struct frame *frame)
{
    if (parser->token.kind == TOKEN_INTERPOLATION || parser->token.kind == TOKEN_DIRECTIVE)
        parser_fail(parser, "a block's label cannot hold ${...} or %{...}");
    else
        parts_rule(parser, frame);
}

void template_begin(struct hcl_parser *parser)
{
    bool is_heredoc = parser->token.kind == TOKEN_HEREDOC;
    struct frame *frame = parser_begin(parser, parts_rule, is_heredoc ? HCL_HEREDOC : HCL_QUOTED);

    frame->marker = is_heredoc ? parser->token.word : (struct hcl_span){0};
}

void label_begin(struct hcl_parser *parser)
{
    parser_begin(parser, label_rule, HCL_QUOTED);
}
