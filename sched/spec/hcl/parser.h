/* sched/spec/hcl/parser.h: the machine that the grammar's rules run on.
 *
 * The parser keeps its own stack instead of recursing, so that it can stop between any two tokens
 * and go on when more text arrives. A rule is called with the current token for as long as its
 * frame is on top. Each call does one step: it takes the token, begins another rule, ends its own,
 * or fails. What a rule has built becomes a child of the rule that began it. */
#pragma once

#include "sched/base/error.h"
#include "sched/spec/hcl/lexer.h"

struct frame;
typedef void rule_fn(struct hcl_parser *parser, struct frame *frame);

struct frame {
    rule_fn *rule;
    int phase; /* The rule's own; starts at 0. */
    struct hcl_node node;
    struct hcl_node first_child; /* Waits here, since most rules only hand it on. */
    int lowest_precedence; /* Of the operators that a chain may take. */
    int precedence; /* Of those that it has. */
    bool in_template; /* The next token is template text, not code. */

    /* Inherited from the frame below. */
    int depth;
    bool skips_newlines;
    struct hcl_span marker; /* Of the innermost template; empty if that is quoted. */
};

struct hcl_parser {
    struct arena *arena; /* NULL to count children without keeping them. */
    const char *watched;
    size_t n_watched;
    struct lexer lexer;
    struct token token;
    bool has_token;
    uint32_t taken_end; /* Of the last token that was taken. */
    struct frame *frames;
    size_t n_frames;
    size_t capacity;
    struct error fault; /* Its code is 0 until there is one. */
    uint32_t fault_at;
};

/* Whether the token is this name or symbol. */
bool parser_sees(const struct hcl_parser *parser, const char *word);
void parser_take(struct hcl_parser *parser);
bool parser_accept(struct hcl_parser *parser, const char *word); /* Takes it if it is there. */
bool parser_expect(struct hcl_parser *parser, const char *word); /* Takes it or fails. */
void parser_take_leaf(struct hcl_parser *parser, enum hcl_kind kind); /* As a child. */

/* Takes an opening token, one level deeper. */
void parser_open(struct hcl_parser *parser, bool skips_newlines);

/* Both move the frames, so a rule returns after either. */
struct frame *parser_begin(struct hcl_parser *parser, rule_fn *rule, enum hcl_kind kind);
void parser_end(struct hcl_parser *parser);

/* Makes what the top frame has built the first child of a new node of the same kind. */
void parser_wrap(struct hcl_parser *parser);

void parser_fail(struct hcl_parser *parser, const char *fault);
void parser_fail_expecting(struct hcl_parser *parser, const char *expected);

/* The rules that more than one file needs. */
void body_rule(struct hcl_parser *parser, struct frame *frame);
void expression_begin(struct hcl_parser *parser);
void binding_begin(struct hcl_parser *parser); /* At `for`. */
void template_begin(struct hcl_parser *parser); /* At the opening quote or line. */
void label_begin(struct hcl_parser *parser); /* At the opening quote. */
