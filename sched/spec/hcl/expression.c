/* The grammar of expressions. */
#include "sched/spec/hcl/parser.h"

static const struct {
    const char *symbol;
    int precedence;
} operators[] = {
    {"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 4}, {"<=", 4}, {">", 4},
    {">=", 4}, {"+", 5},  {"-", 5},  {"*", 6},  {"/", 6}, {"%", 6},
};

static void term_begin(struct hcl_parser *parser);

static void end_at(struct hcl_parser *parser, const char *closer)
{
    if (parser_expect(parser, closer))
        parser_end(parser);
}

/* for [KEY,] VALUE in COLLECTION */
static void binding_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { FOR, FIRST_NAME, COMMA, SECOND_NAME, IN, COLLECTION };

    switch (frame->phase++) {
    case FOR:
        parser_take(parser);
        break;
    case FIRST_NAME:
    case SECOND_NAME:
        if (parser->token.kind == TOKEN_NAME)
            parser_take_leaf(parser, HCL_NAME);
        else
            parser_fail_expecting(parser, "a name for the variable of this \"for\"");
        break;
    case COMMA:
        if (!parser_accept(parser, ","))
            frame->phase = IN;
        break;
    case IN:
        parser_expect(parser, "in");
        break;
    case COLLECTION:
        expression_begin(parser);
        break;
    default:
        parser_end(parser);
    }
}

void binding_begin(struct hcl_parser *parser)
{
    parser_begin(parser, binding_rule, HCL_BINDING);
}

/* BINDING : [KEY =>] VALUE [...] [if CONDITION], and the closing bracket */
static void for_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { BINDING, COLON, KEY, ARROW, VALUE, ELLIPSIS, IF, CONDITION, CLOSE };
    bool is_object = frame->node.kind == HCL_FOR_OBJECT;

    switch (frame->phase++) {
    case BINDING:
        binding_begin(parser);
        break;
    case COLON:
        frame->phase = is_object ? KEY : VALUE;
        parser_expect(parser, ":");
        break;
    case KEY:
    case VALUE:
    case CONDITION:
        expression_begin(parser);
        break;
    case ARROW:
        parser_expect(parser, "=>");
        break;
    case ELLIPSIS:
        frame->node.has_ellipsis = is_object && parser_accept(parser, "...");
        break;
    case IF:
        if (!parser_accept(parser, "if"))
            frame->phase = CLOSE;
        break;
    default:
        end_at(parser, is_object ? "}" : "]");
    }
}

/* Turns a list or an object that begins with `for` into that expression. */
static bool for_switch(struct hcl_parser *parser, struct frame *frame, enum hcl_kind kind)
{
    if (frame->node.n_children > 0 || !parser_sees(parser, "for"))
        return false;
    frame->rule = for_rule;
    frame->phase = 0;
    frame->node.kind = kind;
    frame->skips_newlines = true;
    return true;
}

/* The items of a list or the arguments of a call, with their brackets. */
static void sequence_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { OPEN, ITEM, AFTER_ITEM };
    bool is_call = frame->node.kind == HCL_CALL;

    if (frame->phase == OPEN) {
        frame->phase = ITEM;
        parser_open(parser, true);
    } else if (frame->node.has_ellipsis) {
        end_at(parser, ")");
    } else if (parser_accept(parser, is_call ? ")" : "]")) {
        parser_end(parser);
    } else if (frame->phase == ITEM) {
        frame->phase = AFTER_ITEM;
        if (is_call || !for_switch(parser, frame, HCL_FOR_LIST))
            expression_begin(parser);
    } else if (parser_accept(parser, ",")) {
        frame->phase = ITEM;
    } else if (is_call && parser_accept(parser, "...")) {
        frame->node.has_ellipsis = true;
    } else {
        parser_fail_expecting(parser, is_call ? "\",\" or \")\"" : "\",\" or \"]\"");
    }
}

static void object_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { OPEN, KEY, EQUALS, VALUE, AFTER_VALUE };

    switch (frame->phase++) {
    case OPEN:
        parser_open(parser, false);
        break;
    case KEY:
        if (parser->token.kind == TOKEN_NEWLINE) {
            frame->phase = KEY;
            parser_take(parser);
        } else if (parser_accept(parser, "}")) {
            parser_end(parser);
        } else if (!for_switch(parser, frame, HCL_FOR_OBJECT)) {
            expression_begin(parser);
        }
        break;
    case EQUALS:
        if (!parser_accept(parser, ":"))
            parser_expect(parser, "=");
        break;
    case VALUE:
        expression_begin(parser);
        break;
    default:
        frame->phase = KEY;
        if (!parser_accept(parser, ",") && !parser_sees(parser, "}") &&
            parser->token.kind != TOKEN_NEWLINE)
            parser_fail_expecting(parser, "\",\", \"}\" or the end of the line");
    }
}

/* (EXPRESSION), [KEY] or [*] */
static void enclosed_rule(struct hcl_parser *parser, struct frame *frame)
{
    switch (frame->phase++) {
    case 0:
        parser_open(parser, true);
        break;
    case 1:
        if (frame->node.kind == HCL_INDEX && parser_accept(parser, "*"))
            frame->node.kind = HCL_FULL_SPLAT;
        else
            expression_begin(parser);
        break;
    default:
        end_at(parser, frame->node.kind == HCL_PARENTHESES ? ")" : "]");
    }
}

static void unary_rule(struct hcl_parser *parser, struct frame *frame)
{
    switch (frame->phase++) {
    case 0:
        parser_open(parser, frame->skips_newlines);
        break;
    case 1:
        term_begin(parser);
        break;
    default:
        parser_end(parser);
    }
}

static void name_rule(struct hcl_parser *parser, struct frame *frame)
{
    if (frame->phase++ == 0) {
        parser_take(parser);
    } else if (parser_sees(parser, "(")) {
        frame->rule = sequence_rule;
        frame->phase = 0;
        frame->node.kind = HCL_CALL;
    } else {
        parser_end(parser);
    }
}

static void primary_begin(struct hcl_parser *parser)
{
    enum token_kind kind = parser->token.kind;

    if (kind == TOKEN_NUMBER)
        parser_take_leaf(parser, HCL_NUMBER);
    else if (kind == TOKEN_NAME)
        parser_begin(parser, name_rule, HCL_NAME);
    else if (kind == TOKEN_QUOTE || kind == TOKEN_HEREDOC)
        template_begin(parser);
    else if (parser_sees(parser, "["))
        parser_begin(parser, sequence_rule, HCL_LIST);
    else if (parser_sees(parser, "{"))
        parser_begin(parser, object_rule, HCL_OBJECT);
    else if (parser_sees(parser, "("))
        parser_begin(parser, enclosed_rule, HCL_PARENTHESES);
    else if (parser_sees(parser, "-") || parser_sees(parser, "!"))
        parser_begin(parser, unary_rule, HCL_UNARY);
    else
        parser_fail_expecting(parser, "a value");
}

static void traversal_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { PRIMARY, STEP, AFTER_DOT };
    int phase = frame->phase;

    frame->phase = STEP;
    if (phase == PRIMARY) {
        primary_begin(parser);
    } else if (phase == AFTER_DOT) {
        if (parser->token.kind == TOKEN_NAME || parser->token.kind == TOKEN_NUMBER)
            parser_take_leaf(parser, HCL_MEMBER);
        else if (parser_sees(parser, "*"))
            parser_take_leaf(parser, HCL_MEMBER_SPLAT);
        else
            parser_fail_expecting(parser, "a name after the dot");
    } else if (parser_accept(parser, ".")) {
        frame->phase = AFTER_DOT;
    } else if (parser_sees(parser, "[")) {
        parser_begin(parser, enclosed_rule, HCL_INDEX);
    } else {
        parser_end(parser);
    }
}

static void term_begin(struct hcl_parser *parser)
{
    parser_begin(parser, traversal_rule, HCL_TRAVERSAL);
}

/* 0 unless the token is a binary operator. */
static int token_precedence(const struct hcl_parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (parser_sees(parser, operators[i].symbol))
            return operators[i].precedence;
    return 0;
}

/* Precedence climbing. An operand takes every tighter operator with it, so the operators that come
 * back to this frame only ever get looser. */
static void chain_rule(struct hcl_parser *parser, struct frame *frame)
{
    if (frame->node.n_children == 0) {
        term_begin(parser);
        return;
    }
    if (frame->node.n_children % 2 == 0) {
        int tighter = frame->precedence + 1;

        parser_begin(parser, chain_rule, HCL_CHAIN)->lowest_precedence = tighter;
        return;
    }

    int precedence = token_precedence(parser);
    if (precedence < frame->lowest_precedence) {
        parser_end(parser);
        return;
    }
    if (precedence < frame->precedence)
        parser_wrap(parser);
    frame->precedence = precedence;
    parser_take_leaf(parser, HCL_OPERATOR);
}

static void conditional_rule(struct hcl_parser *parser, struct frame *frame)
{
    enum { CONDITION, QUESTION_MARK, THEN, COLON, ELSE };

    switch (frame->phase++) {
    case CONDITION:
        parser_begin(parser, chain_rule, HCL_CHAIN)->lowest_precedence = 1;
        break;
    case QUESTION_MARK:
        if (parser_sees(parser, "?"))
            parser_open(parser, frame->skips_newlines);
        else
            parser_end(parser);
        break;
    case THEN:
    case ELSE:
        expression_begin(parser);
        break;
    case COLON:
        parser_expect(parser, ":");
        break;
    default:
        parser_end(parser);
    }
}

void expression_begin(struct hcl_parser *parser)
{
    parser_begin(parser, conditional_rule, HCL_CONDITIONAL);
}
