/* sched/spec/hcl/lexer.h: the tokens of a text that may not have arrived in full.
 *
 * It gives a token, or a fault, only once no further byte could change it, and after a wait it
 * reads again at most one short token. Zeroed means at the start. */
#pragma once

#include "sched/spec/hcl/syntax.h"

struct token {
    enum token_kind {
        TOKEN_END,
        TOKEN_NEWLINE,
        TOKEN_NAME,
        TOKEN_NUMBER,
        TOKEN_SYMBOL,
        TOKEN_QUOTE, /* Opens a string. */
        TOKEN_HEREDOC, /* The opening line. */
        TOKEN_LITERAL,
        TOKEN_INTERPOLATION, /* ${ or ${~ */
        TOKEN_DIRECTIVE, /* %{ or %{~ */
        TOKEN_TEMPLATE_END, /* The closing quote or marker. */
    } kind;
    struct hcl_span span;
    struct hcl_span word; /* The span again, or a heredoc's marker. */
};

struct lexer {
    struct bytes text;
    bool is_final; /* No more text will come. */
    uint32_t at;
    enum comment { COMMENT_NONE, COMMENT_LINE, COMMENT_BLOCK } comment;
    uint32_t comment_at;
    uint32_t searched; /* A heredoc's unfinished line has no newline before here. */
    bool saw_end; /* What is being read depends on bytes past the text. */
    const char *fault; /* A constant. */
    uint32_t fault_at;
};

/* False when it needs more text, or has set `fault`. */
bool lexer_read_code(struct lexer *lexer, struct token *token);

/* The same inside a heredoc that ends at `marker`, or a quoted string if that is empty. */
bool lexer_read_template(struct lexer *lexer, struct hcl_span marker, struct token *token);

/* The name or number that is waiting for its end, or an empty span. */
struct hcl_span lexer_pending_word(const struct lexer *lexer);
