#include "sched/spec/hcl/eval.h"
#include "tests/unit/spec/rows.h"

struct row {
    const char *name;
    const char *expression;
    const char *expected;
};

static const struct row trees[] = {
    {"tighter operators bind first", "1 + 2 * 3 - 4", "(chain 1 + (chain 2 * 3) - 4)"},
    {"looser operators wrap", "1 * 2 + 3 == 4 && a || b",
     "(chain (chain (chain (chain (chain 1 * 2) + 3) == 4) && a) || b)"},
    {"a sign takes a whole traversal", "-a.b * !c", "(chain (unary (steps a b)) * (unary c))"},
    {"conditionals nest to the right", "a ? b : c ? d : e", "(if a b (if c d e))"},
    {"splats and indexes", "a[*].b.*.c[0].1", "(steps a (splat) b * c (index 0) 1)"},
    {"a call spreads over lines", "f(\n1,\ng(),\nx...\n)", "(call... 1 (call) x)"},
    {"a for makes a list", "[for k, v in m : v if k]", "(for[] (in k v m) v k)"},
    {"a for makes an object", "{\nfor v in m :\nv => 1...\n}", "(for{}... (in v m) v 1)"},
    {"an object takes = and :", "{a = 1, (b) : 2\n\nc = 3,}", "(object a 1 (parens b) 2 c 3)"},
    {"strings nest", "\"a${\"b${{c = 1}}\"}\"", "(quoted a ($ (quoted b ($ (object c 1)))))"},
    {"directives nest", "\"%{if a}b%{else}%{~ for v in c ~}d%{endfor}%{endif}e\"",
     "(quoted (%if a (parts b) (parts (%for (in v c) (parts d)))) e)"},
    {"heredocs nest", "<<A\n${<<B\nA\nB\n}\nA", "(heredoc ($ (heredoc A\n)) \n)"},
};

/* Unlike Nomad, jobfs drops a heredoc's CR and takes blanks after its opening marker. */
static const struct row values[] = {
    {"escapes", "\"\\t\\n\\r\\\"\\\\\\u00e9\\U0001F600\"", "\t\n\r\"\\\xc3\xa9\xf0\x9f\x98\x80"},
    {"doubled signs", "\"$${x} $$ $$$${y} $$${z} %%{a} %%\"", "${x} $$ $$${y} $${z} %{a} %%"},
    {"a reference stays as written", "\"${ attr.x }\"", "${ attr.x }"},
    {"so it does amid text", "\"a ${meta.a-b[0]} ${env[\"A\"]}\"",
     "a ${meta.a-b[0]} ${env[\"A\"]}"},
    {"a bare reference is wrapped", "node.unique.name", "${node.unique.name}"},
    {"literals are interpolated", "\"${1}x${true}${(\"a\")}\"", "1xtruea"},
    {"a tilde strips blanks", "\"a ${~ \"b\" ~} c\"", "abc"},
    {"needless zeros go", "007.50", "7.5"},
    {"an exponent is written out", "1.5e3", "1500"},
    {"a negative exponent too", "-12e-4", "-0.0012"},
    {"zero has no sign", "-0.0", "0"},
    {"a long number is exact", "12345678901234567890123", "12345678901234567890123"},
    {"a heredoc has no escapes", "<<X\n a\\n \"b\" # c\nXX\n  X ", " a\\n \"b\" # c\nXX\n"},
    {"an empty heredoc", "<<X\nX", ""},
    {"blanks after the opening marker", "<<X \t\na\nX", "a\n"},
    {"a heredoc with CRLF", "<<X\r\na\r\nX\r", "a\n"},
    {"an indented heredoc", "<<-X\n    a\n\n      b ${c}\n  \n    X", "a\n\n  b ${c}\n  \n"},
    {"a reference at the margin keeps the indent", "<<-X\n  a\n${c}\n  X", "  a\n${c}\n"},
    {"comments are blanks", "/* a\n*/ (1 // b\n# c\n)", "1"},
};

static const struct row refusals[] = {
    {"a variable", "\"a${var.x}\"", "8: var.x is not declared"},
    {"a local", "[local.x]", "5: local.x is not declared"},
    {"a slip in a function", "uper(\"a\")",
     "4: Nomad has no function \"uper\"; did you mean \"upper\""},
    {"a function that is left out", "bcrypt(\"a\")", "4: bcrypt is not supported by jobfs"},
    {"a file", "file(\"a\")", "4: file works only in the offline commands"},
    {"a random function", "uuidv4()", "4: uuidv4 works only in the offline commands"},
    {"a sum of strings", "1 + \"a\"", "8: strings are joined as"},
    {"a division by zero", "1 / 0", "4: this divides by zero"},
    {"a NUL", "base64decode(\"AA==\")", "4: base64decode gives bytes that are not UTF-8"},
    {"a computed index", "a[var.i]", "4: \"a\" is no variable here"},
    {"a null in a string", "\"a${null}\"", "8: null cannot be part of a string"},
    {"a dotted key", "{a.b = 1}", "5: a key with dots or brackets needs quotes"},
    {"a huge exponent", "1e99999999999999999999", "4: a number's exponent"},
};

static struct bytes text;

static const struct hcl_node *expression_of(const struct row *row)
{
    text = bytes_of(arena_printf(&arena, "x = %s", row->expression));

    struct hcl_file file = hcl_parse(&arena, text);
    if (file.progress.state != HCL_WHOLE)
        fail_msg("%u: %s", file.fault_at, file.fault);
    return file.root.children->children;
}

static void tree_print(const struct hcl_node *node)
{
    static const char *const names[HCL_FOR_DIRECTIVE + 1] = {
        [HCL_LIST] = "list",          [HCL_OBJECT] = "object",   [HCL_PARENTHESES] = "parens",
        [HCL_CALL] = "call",          [HCL_UNARY] = "unary",     [HCL_CHAIN] = "chain",
        [HCL_CONDITIONAL] = "if",     [HCL_FOR_LIST] = "for[]",  [HCL_FOR_OBJECT] = "for{}",
        [HCL_BINDING] = "in",         [HCL_TRAVERSAL] = "steps", [HCL_INDEX] = "index",
        [HCL_FULL_SPLAT] = "splat",   [HCL_QUOTED] = "quoted",   [HCL_HEREDOC] = "heredoc",
        [HCL_PARTS] = "parts",        [HCL_INTERPOLATION] = "$", [HCL_IF_DIRECTIVE] = "%if",
        [HCL_FOR_DIRECTIVE] = "%for",
    };

    if (!names[node->kind]) {
        text_append(&out, text.data + node->span.at, node->span.end - node->span.at);
        return;
    }
    text_printf(&out, "(%s%s", names[node->kind], node->has_ellipsis ? "..." : "");
    for (size_t i = 0; i < node->n_children; i++) {
        text_puts(&out, " ");
        tree_print(&node->children[i]);
    }
    text_puts(&out, ")");
}

static void tree_run(void **state)
{
    const struct row *row = *state;

    tree_print(expression_of(row));
    assert_string_equal(text_string(&out), row->expected);
    for (size_t length = 0; length < text.length; length++)
        assert_int_not_equal(hcl_parse(&arena, (struct bytes){text.data, length}).progress.state,
                             HCL_BROKEN);
}

static struct value value_of(const struct row *row, struct faults *faults)
{
    const struct hcl_node *node = expression_of(row);

    return hcl_evaluate(&(struct evaluator){&arena, text, .faults = faults}, node);
}

static void value_run(void **state)
{
    const struct row *row = *state;
    struct faults faults = {.arena = &arena};
    struct value value = value_of(row, &faults);

    assert_int_equal(faults.n_found, 0);
    assert_string_equal(value.text, row->expected);
}

static void refusal_run(void **state)
{
    const struct row *row = *state;
    struct faults faults = {.arena = &arena};

    assert_int_equal(value_of(row, &faults).type, VALUE_FAILED);
    assert_int_equal(faults.n_found, 1);
    text_printf(&out, "%u: %s", faults.items->at, faults.items->message);
    text_resize(&out, strlen(row->expected));
    assert_string_equal(text_string(&out), row->expected);
}

static const struct nesting {
    const char *name;
    const char *open;
    const char *close;
    int depth_max;
} nestings[] = {
    {"lists", "[", "]", 64}, {"objects", "{a = ", "}", 64},        {"calls", "f(", ")", 64},
    {"signs", "-", "", 64},  {"conditionals", "a ? b : ", "", 64}, {"strings", "\"${", "}\"", 32},
};

static enum hcl_state nested_state(const struct nesting *row, int depth)
{
    text_resize(&out, 0);
    text_puts(&out, "x = ");
    for (int i = 0; i < 2 * depth + 1; i++)
        text_puts(&out, i < depth ? row->open : i > depth ? row->close : "1");
    return hcl_parse(&arena, text_bytes(&out)).progress.state;
}

static void nesting_run(void **state)
{
    const struct nesting *row = *state;

    assert_int_equal(nested_state(row, row->depth_max), HCL_WHOLE);
    assert_int_equal(nested_state(row, row->depth_max + 1), HCL_BROKEN);
    assert_int_equal(nested_state(row, 100000), HCL_BROKEN);
}

int main(void)
{
    return ROWS_RUN(trees, tree_run) + ROWS_RUN(values, value_run) +
           ROWS_RUN(refusals, refusal_run) + ROWS_RUN(nestings, nesting_run);
}
