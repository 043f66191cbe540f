/* sched/spec/hcl/syntax.h: HCL2's native syntax, as a tree. Knows nothing of jobs.
 *
 * The tree holds offsets into the text and no strings, so the text must outlive it. Chains of
 * operators and of traversal steps are flat, which keeps its depth within a small multiple of
 * HCL_NESTING_MAX: it is safe to walk by recursion. */
#pragma once

#include <stdint.h>

#include "sched/base/arena.h"
#include "sched/base/text.h"

#define HCL_NESTING_MAX 64

struct hcl_span {
    uint32_t at;
    uint32_t end;
};

/* Beside each kind are its children; [these] are optional. */
enum hcl_kind {
    HCL_FILE, /* Attributes and blocks. */
    HCL_BLOCK, /* `n_labels` names or quoted templates, then attributes and blocks. */
    HCL_ATTRIBUTE, /* Its value. */

    HCL_NUMBER,
    HCL_NAME, /* Also true, false and null. */
    HCL_LIST, /* Its items. */
    HCL_OBJECT, /* Key, value, key, value... */
    HCL_PARENTHESES, /* The expression. */
    HCL_CALL, /* The arguments. */
    HCL_UNARY, /* The operand. */
    HCL_CHAIN, /* Operand, operator, operand..., of one precedence, from left to right. */
    HCL_OPERATOR,
    HCL_CONDITIONAL, /* Condition, then, else. */
    HCL_FOR_LIST, /* Binding, value, [condition]. */
    HCL_FOR_OBJECT, /* Binding, key, value, [condition]. */
    HCL_BINDING, /* [Key's name], value's name, collection. */

    HCL_TRAVERSAL, /* An expression, then steps of the next four kinds. */
    HCL_MEMBER, /* .name or .0 */
    HCL_INDEX, /* The key. */
    HCL_MEMBER_SPLAT, /* .* */
    HCL_FULL_SPLAT, /* [*] */

    HCL_QUOTED, /* Parts, of the last four kinds. */
    HCL_HEREDOC, /* Parts. */
    HCL_PARTS, /* Parts, inside a directive. */
    HCL_LITERAL, /* With its escapes, which are valid; at most one line. */
    HCL_INTERPOLATION, /* The expression. */
    HCL_IF_DIRECTIVE, /* Condition, HCL_PARTS, [HCL_PARTS]. */
    HCL_FOR_DIRECTIVE, /* Binding, HCL_PARTS. */
};

struct hcl_node {
    enum hcl_kind kind;
    bool has_ellipsis; /* A call that expands its last argument, or a `for` that groups. */
    struct hcl_span span;
    /* Its first token: the name of a block, an attribute or a function, or an operator. Of a member
     * it is the name, and of a heredoc the marker. */
    struct hcl_span word;
    uint32_t n_labels;
    uint32_t n_children;
    struct hcl_node *children;
};

struct hcl_progress {
    enum hcl_state {
        HCL_WHOLE,
        HCL_CUT_OFF, /* More text could make it whole. */
        HCL_BROKEN,
    } state;
    size_t n_items; /* The attributes and blocks that are complete at the top level. */
    size_t n_watched; /* Those of them that have the name given to hcl_parser_new(). */
    struct hcl_span begun; /* The first word of the next one, as far as it has come; or empty. */
};

struct hcl_file {
    struct hcl_progress progress;
    struct hcl_node root; /* Holds the complete items, whatever the state. */
    const char *fault; /* Unless whole: the first syntax error, or what was left open. */
    uint32_t fault_at;
};

/* `text` is shorter than 4 GiB. The result lives in `arena`. */
struct hcl_file hcl_parse(struct arena *arena, struct bytes text);

struct bytes hcl_span_bytes(struct bytes text, struct hcl_span span);

/* The same parser for a text that grows. It builds no tree, and goes on where it stopped. */
struct hcl_parser;

struct hcl_parser *hcl_parser_new(const char *watched);
void hcl_parser_free(struct hcl_parser *parser);

/* `text` begins with what the previous call was given, though it may have moved. */
struct hcl_progress hcl_parser_advance(struct hcl_parser *parser, struct bytes text);
