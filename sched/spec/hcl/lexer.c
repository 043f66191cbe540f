#include "sched/spec/hcl/lexer.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define WORD_MAX_BYTES 256
#define END_OF_TEXT (-1)
#define CODE_BYTE_ORDER_MARK 0xfeff

/* Each stands before those that it begins with. */
static const char *const symbols[] = {
    "{", "}",  "[", "]",  "(", ")",  ",",  "==", "=>", "=", "...", ".", ":", "?",
    "+", "!=", "!", "<=", "<", ">=", "&&", "||", "~}", ">", "-",   "*", "/", "%",
};

/* Everything reads through here, so that `saw_end` cannot be forgotten. */
static int peek(struct lexer *lexer, uint32_t at)
{
    if (at < lexer->text.length)
        return (unsigned char)lexer->text.data[at];
    lexer->saw_end = true;
    return END_OF_TEXT;
}

static bool looking_at(struct lexer *lexer, uint32_t at, const char *string)
{
    for (; *string; string++)
        if (peek(lexer, at++) != (unsigned char)*string)
            return false;
    return true;
}

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool must_wait(const struct lexer *lexer)
{
    return lexer->saw_end && !lexer->is_final;
}

/* Returns 0, which no reader gives as the end of what it read. */
static uint32_t fail(struct lexer *lexer, uint32_t at, const char *fault)
{
    if (!must_wait(lexer) && !lexer->fault) {
        lexer->fault = fault;
        lexer->fault_at = at;
    }
    return 0;
}

/* The readers below return the offset after what they read. */
static uint32_t character_read(struct lexer *lexer, uint32_t at, uint32_t *code)
{
    int first = peek(lexer, at);
    uint32_t length = first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t end = at + 1;

    if (first == END_OF_TEXT)
        return fail(lexer, at, "the text ends too early");
    if (first == 0)
        return fail(lexer, at, "a NUL byte: this is binary data, not text");
    *code = (uint32_t)first & (length == 1 ? 0xff : 0x7fU >> length);
    for (; end < at + length && (peek(lexer, end) & 0xc0) == 0x80; end++)
        *code = *code << 6 | ((uint32_t)peek(lexer, end) & 0x3f);
    if (!bytes_are_utf8(hcl_span_bytes(lexer->text, (struct hcl_span){at, end})))
        return fail(lexer, at, "this byte is not UTF-8; save the file as UTF-8");
    return end;
}

/* Beyond ASCII, all is a letter but the signs and spaces that word processors put in. */
static bool is_letter(uint32_t code)
{
    if (code < 0x80)
        return isalpha((int)code) || code == '_';
    return code >= 0xc0 && !(code >= 0x2000 && code <= 0x303f) && code != CODE_BYTE_ORDER_MARK;
}

static uint32_t name_read(struct lexer *lexer, uint32_t at)
{
    uint32_t end = at;

    while (end - at <= WORD_MAX_BYTES && peek(lexer, end) != END_OF_TEXT) {
        uint32_t code = 0;
        uint32_t next = character_read(lexer, end, &code);

        if (!next)
            return 0;
        if (!is_letter(code) && code != '-' && !(code >= '0' && code <= '9'))
            break;
        end = next;
    }
    return end - at > WORD_MAX_BYTES ? fail(lexer, at, "a name has at most 256 bytes") : end;
}

static uint32_t digits_read(struct lexer *lexer, uint32_t at, uint32_t limit)
{
    while (at <= limit && isdigit(peek(lexer, at)))
        at++;
    return at;
}

static uint32_t number_read(struct lexer *lexer, uint32_t at)
{
    uint32_t limit = at + WORD_MAX_BYTES;
    uint32_t end = digits_read(lexer, at, limit);

    if (peek(lexer, end) == '.' && isdigit(peek(lexer, end + 1)))
        end = digits_read(lexer, end + 1, limit);
    if (tolower(peek(lexer, end)) == 'e') {
        int sign = peek(lexer, end + 1);
        uint32_t digits = end + (sign == '+' || sign == '-' ? 2 : 1);

        if (isdigit(peek(lexer, digits)))
            end = digits_read(lexer, digits, limit);
    }
    if (end > limit)
        return fail(lexer, at, "a number has at most 256 digits");
    return end;
}

static uint32_t heredoc_open(struct lexer *lexer, uint32_t at, struct hcl_span *marker)
{
    marker->at = at + (peek(lexer, at + 2) == '-' ? 3 : 2);
    marker->end = name_read(lexer, marker->at);

    uint32_t end = marker->end;
    while (end > marker->at && end - marker->end < WORD_MAX_BYTES && is_blank(peek(lexer, end)))
        end++;
    if (end > marker->at && peek(lexer, end) == '\n')
        return end + 1;
    return fail(lexer, at, "a heredoc begins with <<NAME or <<-NAME, at the end of a line");
}

static const char *stray_character_fault(uint32_t code)
{
    if (code >= 0x2018 && code <= 0x201f)
        return "a curly quote; write strings in straight double quotes (\")";
    if (code == '\'' || code == '`')
        return "strings are written in double quotes (\")";
    if (code == ';')
        return "a semicolon; put each attribute on a line of its own";
    if (code == '$')
        return "${...} belongs inside a quoted string";
    if (code == 0xa0 || (code >= 0x2000 && code <= 0x200f) || code == 0x202f || code == 0x3000 ||
        code == CODE_BYTE_ORDER_MARK)
        return "a no-break space or another invisible character; use a plain space";
    if (code == '\033')
        return "a terminal's colour code; save the text without colours";
    if (code < ' ' || code == 0x7f)
        return "a control character: this may be binary data, not text";
    return "this character has no meaning outside a string";
}

static uint32_t code_token_read(struct lexer *lexer, struct token *token)
{
    uint32_t at = lexer->at;
    uint32_t code = 0;
    uint32_t end = character_read(lexer, at, &code);

    if (!end)
        return 0;
    if (code == '\n' || code == '"') {
        token->kind = code == '"' ? TOKEN_QUOTE : TOKEN_NEWLINE;
        return end;
    }
    if (is_letter(code)) {
        token->kind = TOKEN_NAME;
        return name_read(lexer, at);
    }
    if (code >= '0' && code <= '9') {
        token->kind = TOKEN_NUMBER;
        return number_read(lexer, at);
    }
    if (looking_at(lexer, at, "<<")) {
        token->kind = TOKEN_HEREDOC;
        return heredoc_open(lexer, at, &token->word);
    }
    token->kind = TOKEN_SYMBOL;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (looking_at(lexer, at, symbols[i]))
            return at + (uint32_t)strlen(symbols[i]);
    return fail(lexer, at, stray_character_fault(code));
}

/* Passes one blank, or one piece of a comment; false if there is none. A comment may be in any
 * encoding. */
static bool blank_skip(struct lexer *lexer)
{
    uint32_t at = lexer->at;
    int byte = peek(lexer, at);
    enum comment comment = lexer->comment;
    uint32_t length = 1;

    if (byte == END_OF_TEXT || byte == 0 || (byte == '\n' && comment != COMMENT_BLOCK)) {
        if (byte == '\n')
            lexer->comment = COMMENT_NONE;
        return false;
    }
    if (comment == COMMENT_BLOCK && looking_at(lexer, at, "*/")) {
        comment = COMMENT_NONE;
        length = 2;
    } else if (comment == COMMENT_NONE) {
        lexer->comment_at = at;
        if (byte == '#' || looking_at(lexer, at, "//")) {
            comment = COMMENT_LINE;
        } else if (looking_at(lexer, at, "/*")) {
            comment = COMMENT_BLOCK;
            length = 2;
        } else if (at == 0 && looking_at(lexer, at, BYTE_ORDER_MARK)) {
            length = 3;
        } else if (!is_blank(byte)) {
            return false;
        }
    }
    if (must_wait(lexer))
        return false;
    lexer->comment = comment;
    lexer->at += length;
    return true;
}

static bool token_accept(struct lexer *lexer, struct token *token, uint32_t end)
{
    if (!end || must_wait(lexer))
        return false;
    token->span = (struct hcl_span){lexer->at, end};
    if (token->kind != TOKEN_HEREDOC)
        token->word = token->span;
    lexer->at = end;
    return true;
}

bool lexer_read_code(struct lexer *lexer, struct token *token)
{
    do
        lexer->saw_end = false;
    while (blank_skip(lexer));

    if (must_wait(lexer))
        return false;
    if (lexer->at == lexer->text.length && lexer->comment != COMMENT_BLOCK) {
        *token = (struct token){.kind = TOKEN_END, .span = {lexer->at, lexer->at}};
        return true;
    }
    return token_accept(lexer, token, code_token_read(lexer, token));
}

static uint32_t escape_read(struct lexer *lexer, uint32_t at)
{
    int selector = peek(lexer, at + 1);
    uint32_t end = at + (selector == 'u' ? 6 : 10);
    uint32_t code = 0;

    if (selector > 0 && strchr("nrt\"\\", selector))
        return at + 2;
    if (selector != 'u' && selector != 'U')
        return fail(lexer, at, "an unknown escape; write a backslash as \\\\, and ${ as $${");
    for (uint32_t i = at + 2; i < end; i++) {
        int digit = tolower(peek(lexer, i));

        if (!isxdigit(digit))
            return fail(lexer, at, "\\u takes four hexadecimal digits, and \\U eight");
        code = code << 4 | (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (code == 0)
        return fail(lexer, at, "a string cannot hold a NUL");
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return fail(lexer, at, "this escape names no Unicode character");
    return end;
}

/* One character or escape of a literal; `at` itself where the literal ends. */
static uint32_t literal_unit_read(struct lexer *lexer, uint32_t at, bool is_quoted)
{
    int byte = peek(lexer, at);
    uint32_t code = 0;

    if (looking_at(lexer, at, "$${") || looking_at(lexer, at, "%%{"))
        return at + 3;
    if (looking_at(lexer, at, "${") || looking_at(lexer, at, "%{") || (is_quoted && byte == '"'))
        return at;
    if (is_quoted && byte == '\\')
        return escape_read(lexer, at);
    if (is_quoted && byte == '\n')
        return fail(lexer, at,
                    "a string is still open at the end of this line; add the closing "
                    "straight quote (\"), or use a heredoc for several lines");
    return character_read(lexer, at, &code);
}

/* Stops short of what is still uncertain, so that a long literal is read only once. */
static uint32_t literal_read(struct lexer *lexer, bool is_quoted)
{
    uint32_t end = lexer->at;

    for (;;) {
        uint32_t next = literal_unit_read(lexer, end, is_quoted);

        if (lexer->fault)
            return 0;
        if (must_wait(lexer) && end > lexer->at) {
            lexer->saw_end = false;
            return end;
        }
        if (must_wait(lexer) || next == end)
            return end;
        end = next;
        if (lexer->text.data[end - 1] == '\n')
            return end;
    }
}

/* At the start of a heredoc's line: that line's end if it is the marker, else 0. */
static uint32_t heredoc_close(struct lexer *lexer, struct hcl_span marker)
{
    uint32_t end = MAX(lexer->at, lexer->searched);

    while (peek(lexer, end) != END_OF_TEXT && peek(lexer, end) != '\n')
        end++;
    lexer->searched = end;
    if (must_wait(lexer))
        return 0;

    struct bytes line = hcl_span_bytes(lexer->text, (struct hcl_span){lexer->at, end});
    return bytes_equal(bytes_trim(line), hcl_span_bytes(lexer->text, marker)) ? end : 0;
}

bool lexer_read_template(struct lexer *lexer, struct hcl_span marker, struct token *token)
{
    bool is_quoted = marker.at == marker.end;
    uint32_t at = lexer->at;
    uint32_t end = 0;

    lexer->saw_end = false;
    token->kind = TOKEN_TEMPLATE_END;
    if (is_quoted && peek(lexer, at) == '"')
        end = at + 1;
    else if (!is_quoted && lexer->text.data[at - 1] == '\n')
        end = heredoc_close(lexer, marker);
    if (end || must_wait(lexer))
        return token_accept(lexer, token, end);

    if (looking_at(lexer, at, "${") || looking_at(lexer, at, "%{")) {
        token->kind = peek(lexer, at) == '$' ? TOKEN_INTERPOLATION : TOKEN_DIRECTIVE;
        return token_accept(lexer, token, at + (peek(lexer, at + 2) == '~' ? 3 : 2));
    }
    token->kind = TOKEN_LITERAL;
    return token_accept(lexer, token, literal_read(lexer, is_quoted));
}

struct hcl_span lexer_pending_word(const struct lexer *lexer)
{
    struct hcl_span rest = {lexer->at, (uint32_t)lexer->text.length};
    bool is_word = rest.at < rest.end && lexer->comment == COMMENT_NONE &&
                   isalnum((unsigned char)lexer->text.data[rest.at]);

    return is_word ? rest : (struct hcl_span){0};
}
