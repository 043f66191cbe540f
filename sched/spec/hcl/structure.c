/* The grammar of bodies, blocks and attributes. */
#include "sched/spec/hcl/parser.h"

static void item_rule(struct hcl_parser *parser, struct frame *frame);

static void line_end_expect(struct hcl_parser *parser)
{
    if (parser->token.kind == TOKEN_NEWLINE)
        parser_take(parser);
    else if (parser->token.kind == TOKEN_NAME)
        parser_fail_expecting(parser, "the end of the line; is a pair of quotes missing?");
    else
        parser_fail_expecting(parser, "the end of the line");
}

void body_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { BETWEEN_ITEMS, AFTER_ITEM };
    bool is_block = frame->node.kind == HCL_BLOCK;

    if (frame->phase == AFTER_ITEM) {
        frame->phase = BETWEEN_ITEMS;
        line_end_expect(parser);
    } else if (parser->token.kind == TOKEN_NEWLINE) {
        parser_take(parser);
    } else if (parser->token.kind == TOKEN_NAME) {
        frame->phase = AFTER_ITEM;
        parser_begin(parser, item_rule, HCL_BLOCK);
    } else if (is_block && parser_accept(parser, "}")) {
        parser_end(parser);
    } else if (parser_sees(parser, "}")) {
        parser_fail(parser, "this } closes nothing; there is one too many, here or above");
    } else if (parser->token.kind == TOKEN_QUOTE) {
        parser_fail_expecting(parser, "the name of an attribute or a block, without quotes");
    } else {
        parser_fail_expecting(parser, "the name of an attribute or a block");
    }
}

/* After the brace: a body on the lines below, or at most one attribute on this one. */
static void block_rule(struct hcl_parser *parser, struct frame *frame)
{
    bool is_empty = frame->node.n_children == frame->node.n_labels;

    if (parser_accept(parser, "}"))
        parser_end(parser);
    else if (!is_empty)
        parser_fail_expecting(parser, "\"}\": a block that begins with an attribute on the line of "
                                      "its { holds only that one, and ends on that line");
    else if (parser->token.kind == TOKEN_NAME)
        parser_begin(parser, item_rule, HCL_ATTRIBUTE);
    else
        frame->rule = body_rule;
}

static void labels_rule(struct hcl_parser *parser, struct frame *frame)
{
    frame->node.n_labels = frame->node.n_children;
    if (parser->token.kind == TOKEN_NAME) {
        parser_take_leaf(parser, HCL_NAME);
    } else if (parser->token.kind == TOKEN_QUOTE) {
        label_begin(parser);
    } else if (parser_sees(parser, "{")) {
        frame->rule = block_rule;
        frame->phase = 0;
        parser_open(parser, false);
    } else {
        parser_fail_expecting(parser, "\"=\" after an attribute's name, or \"{\" to open a block");
    }
}

/* Begun as HCL_ATTRIBUTE where nothing else may stand. */
static void item_rule(struct hcl_parser *parser, struct frame *frame)
{
    switch (frame->phase++) {
    case 0:
        parser_take(parser);
        break;
    case 1:
        if (parser_accept(parser, "="))
            frame->node.kind = HCL_ATTRIBUTE;
        else if (frame->node.kind == HCL_BLOCK)
            frame->rule = labels_rule;
        else
            parser_fail_expecting(parser, "\"=\": a block inside another begins on a new line");
        break;
    case 2:
        expression_begin(parser);
        break;
    default:
        parser_end(parser);
    }
}
