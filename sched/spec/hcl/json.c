#include "sched/spec/hcl/json.h"

#include <ctype.h>
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/base/unicode.h"
#include "sched/spec/hcl/number.h"

struct json_tree {
    struct evaluator *evaluator;
    const uint32_t *at;
    struct json_level {
        uint32_t at;
        const char *key;
        struct values items;
    } levels[HCL_NESTING_MAX + 1];
};

static void reader_fail(struct json_reader *reader, uint32_t at, const char *fault)
{
    reader->fault = fault;
    reader->fault_at = at;
}

static void value_end(struct json_reader *reader, struct value value)
{
    struct json_tree *tree = reader->tree;

    reader->wants = reader->depth > 0 ? JSON_COMMA : JSON_END;
    reader->may_close = reader->depth > 0;
    if (!tree)
        return;
    if (tree->at) {
        value.at = *tree->at;
        if (!evaluator_spend(tree->evaluator, value.at, 4 * sizeof value))
            reader_fail(reader, reader->at, "this is too large");
    }

    struct json_level *level = &tree->levels[reader->depth];
    values_put(tree->evaluator->arena, &level->items, level->key, value);
}

/* Returns what is wrong, or NULL. */
static const char *string_unescape(struct text *out, struct bytes text)
{
    for (size_t at = 0; at < text.length;) {
        uint32_t code = 0;

        if (text.data[at] != '\\') {
            text_append(out, text.data + at++, 1);
            continue;
        }

        size_t length = json_escape_read(text, at, &code);
        if (length == 0)
            return "this string has an unknown escape";
        if (code == 0)
            return "a string cannot hold a NUL";
        utf8_append(out, code_is_surrogate(code) ? CODE_REPLACEMENT : code);
        at += length;
    }
    return NULL;
}

static void string_end(struct json_reader *reader, struct bytes text)
{
    struct bytes inner = {text.data + reader->token_at + 1, reader->at - reader->token_at - 1};
    const char *fault = bytes_are_utf8(inner) ? NULL : "this string is not UTF-8";
    struct value value = {0};
    SCOPED_TEXT plain = {0};

    if (!fault && memchr(inner.data, '\\', inner.length)) {
        fault = string_unescape(&plain, inner);
        inner = text_bytes(&plain);
    }
    if (fault) {
        reader_fail(reader, reader->token_at, fault);
        return;
    }
    if (reader->tree)
        value = value_string(reader->tree->evaluator->arena, reader->token_at, inner);
    if (reader->wants == JSON_VALUE) {
        value_end(reader, value);
        return;
    }
    reader->wants = JSON_COLON;
    reader->may_close = false;
    if (reader->tree)
        reader->tree->levels[reader->depth].key = value.text;
}

static bool number_is_json(const char *word)
{
    const char *digits = word + (*word == '-');
    const char *dot = strchr(digits, '.');

    return isdigit((uint8_t)digits[0]) && !(digits[0] == '0' && isdigit((uint8_t)digits[1])) &&
           (!dot || isdigit((uint8_t)dot[1]));
}

static void word_end(struct json_reader *reader, struct bytes text)
{
    SCOPED_ARENA scratch = {0};
    struct arena *arena = reader->tree ? reader->tree->evaluator->arena : &scratch;
    struct bytes word = {text.data + reader->token_at, reader->at - reader->token_at};
    uint32_t at = reader->token_at;

    reader->token = JSON_BETWEEN;
    if (bytes_equal(word, bytes_of("null"))) {
        value_end(reader, value_scalar(at, VALUE_NULL, NULL));
    } else if (bytes_equal(word, bytes_of("true")) || bytes_equal(word, bytes_of("false"))) {
        value_end(reader, value_bool(at, *word.data == 't'));
    } else {
        const char *number = number_parse_decimal(arena, word);

        if (number && number_is_json(arena_strndup(arena, word.data, word.length)))
            value_end(reader, value_scalar(at, VALUE_NUMBER, number));
        else
            reader_fail(reader, at,
                        "this is neither true, false, null nor a number with an exponent from -100 "
                        "to 100; is a pair of quotes missing?");
    }
}

static void level_open(struct json_reader *reader, bool is_object)
{
    if (reader->depth == HCL_NESTING_MAX) {
        reader_fail(reader, reader->at, "this is nested more than 64 levels deep");
        return;
    }
    reader->in_object[++reader->depth] = is_object;
    reader->wants = is_object ? JSON_KEY : JSON_VALUE;
    reader->may_close = true;
    if (reader->tree)
        reader->tree->levels[reader->depth] =
            (struct json_level){.at = reader->tree->at ? *reader->tree->at : reader->at};
}

static void level_close(struct json_reader *reader)
{
    struct json_tree *tree = reader->tree;
    struct value value = {0};

    if (tree) {
        const struct json_level *level = &tree->levels[reader->depth];

        if (!reader->in_object[reader->depth])
            value = value_list(tree->evaluator, level->at, level->items, SHAPE_MIXED);
        else if (tree->at)
            value = value_object(tree->evaluator, level->at, level->items, SHAPE_MIXED);
        else
            value = value_written_object(tree->evaluator, level->at, level->items);
    }
    reader->depth--;
    value_end(reader, value);
}

static bool is_word_byte(char byte)
{
    return isalnum((uint8_t)byte) || byte == '-' || byte == '+' || byte == '.';
}

/* Goes by one byte, since the rest of a character may not have arrived. */
static const char *stray_byte_fault(const struct json_reader *reader, char byte)
{
    static const char *const faults[] = {
        [JSON_VALUE] = "JSON needs a value here",
        [JSON_KEY] = "JSON needs a name in double quotes here",
        [JSON_COLON] = "JSON needs \":\" here",
        [JSON_COMMA] = "JSON needs \",\" here, or the bracket that closes what is open",
        [JSON_END] = "the JSON has ended, and nothing may follow it",
    };
    bool in_object = reader->in_object[reader->depth];

    if ((uint8_t)byte >= 0x80)
        return "a curly quote, a no-break space or the like; JSON needs straight double quotes "
               "(\") and plain spaces";
    if (byte == '#' || byte == '/')
        return "JSON has no comments";
    if (reader->depth > 0 && byte == (in_object ? '}' : ']') &&
        reader->wants == (in_object ? JSON_KEY : JSON_VALUE))
        return "JSON takes no comma before a closing bracket";
    return faults[reader->wants];
}

static void symbol_read(struct json_reader *reader, char byte)
{
    bool in_object = reader->in_object[reader->depth];
    enum json_wants wants = reader->wants;

    reader->token_at = reader->at;
    if (reader->may_close && byte == (in_object ? '}' : ']')) {
        level_close(reader);
    } else if (byte == '"' && (wants == JSON_VALUE || wants == JSON_KEY)) {
        reader->token = JSON_IN_STRING;
    } else if (wants == JSON_VALUE && (byte == '{' || byte == '[')) {
        level_open(reader, byte == '{');
    } else if (wants == JSON_VALUE && is_word_byte(byte)) {
        reader->token = JSON_IN_WORD;
    } else if ((wants == JSON_COLON && byte == ':') || (wants == JSON_COMMA && byte == ',')) {
        reader->wants = wants == JSON_COMMA && in_object ? JSON_KEY : JSON_VALUE;
        reader->may_close = false;
    } else {
        reader_fail(reader, reader->at, stray_byte_fault(reader, byte));
    }
}

static void byte_read(struct json_reader *reader, struct bytes text)
{
    char byte = text.data[reader->at];

    if (reader->token == JSON_IN_WORD && !is_word_byte(byte))
        word_end(reader, text);
    if (reader->fault || reader->token == JSON_IN_WORD)
        return;
    if (reader->token == JSON_BETWEEN) {
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            symbol_read(reader, byte);
    } else if ((uint8_t)byte < ' ') {
        reader_fail(
            reader, reader->token_at,
            "this string is still open at the end of its line, or holds a control character");
    } else if (reader->token == JSON_IN_STRING && byte == '"') {
        reader->token = JSON_BETWEEN;
        string_end(reader, text);
    } else {
        reader->token =
            reader->token == JSON_IN_STRING && byte == '\\' ? JSON_IN_ESCAPE : JSON_IN_STRING;
    }
}

enum hcl_state json_reader_advance(struct json_reader *reader, struct bytes text)
{
    if (reader->at == 0 && bytes_start_with(text, bytes_of(BYTE_ORDER_MARK)))
        reader->at = strlen(BYTE_ORDER_MARK);
    for (; reader->at < text.length && !reader->fault; reader->at++)
        byte_read(reader, text);
    return reader->fault ? HCL_BROKEN : reader->wants == JSON_END ? HCL_WHOLE : HCL_CUT_OFF;
}

struct json_text json_text_read(struct evaluator *evaluator, struct bytes text, const uint32_t *at)
{
    struct json_tree tree = {.evaluator = evaluator, .at = at};
    struct json_reader reader = {.tree = &tree};

    if (json_reader_advance(&reader, text) == HCL_CUT_OFF && reader.depth == 0 &&
        reader.token == JSON_IN_WORD)
        word_end(&reader, text);
    if (reader.fault)
        return (struct json_text){HCL_BROKEN, .fault = reader.fault, .fault_at = reader.fault_at};
    if (tree.levels[0].items.count == 0)
        return (struct json_text){HCL_CUT_OFF,
                                  .fault = "the JSON is cut off: what begins here is never closed",
                                  .fault_at = tree.levels[reader.depth].at};
    return (struct json_text){HCL_WHOLE, .value = *tree.levels[0].items.items};
}

static void string_write(struct text *out, const char *string)
{
    struct bytes text = bytes_of(string);

    text_puts(out, "\"");
    for (size_t at = 0; at < text.length;) {
        size_t start = at;

        if (!json_escape_append(out, code_read(text, &at), true))
            text_append(out, string + start, at - start);
    }
    text_puts(out, "\"");
}

static void value_write(struct text *out, const struct value *value)
{
    bool is_object = value->type == VALUE_OBJECT;

    if (value->type == VALUE_STRING) {
        string_write(out, value->text);
    } else if (!value_is_collection(value)) {
        text_puts(out, value->text ? value->text : "null");
    } else {
        text_puts(out, is_object ? "{" : "[");
        for (size_t i = 0; i < value->n_items; i++) {
            text_puts(out, i > 0 ? "," : "");
            if (is_object) {
                string_write(out, value->items[i].key);
                text_puts(out, ":");
            }
            value_write(out, &value->items[i]);
        }
        text_puts(out, is_object ? "}" : "]");
    }
}

bool json_text_write(struct evaluator *evaluator, struct text *out, const struct value *value)
{
    const size_t longest_escape = 6;

    if (!evaluator_spend(evaluator, value->at, longest_escape * value->size))
        return false;
    value_write(out, value);
    return true;
}
