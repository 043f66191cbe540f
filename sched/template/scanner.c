#include "sched/template/scanner.h"

#include <ctype.h>
#include <string.h>

#include "sched/base/unicode.h"
#include "sched/template/spelling.h"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static struct bytes rest_of(const struct scanner *scanner, size_t ahead)
{
    const struct work *work = scanner->work;

    return bytes_between(work->source, work->at + ahead, work->source.length);
}

char scanner_peek(const struct scanner *scanner, size_t ahead)
{
    const struct work *work = scanner->work;

    return (char)(work->at + ahead < work->source.length ? work->source.data[work->at + ahead] : 0);
}

static bool has_opening_trim(const struct scanner *scanner)
{
    return scanner_peek(scanner, scanner->left.length) == '-' &&
           is_blank(scanner_peek(scanner, scanner->left.length + 1));
}

static bool has_closing_trim(const struct scanner *scanner)
{
    return is_blank(scanner_peek(scanner, 0)) && scanner_peek(scanner, 1) == '-' &&
           work_spend(scanner->work, scanner->right.length / 8) &&
           bytes_start_with(rest_of(scanner, 2), scanner->right);
}

struct bytes scanner_text(struct scanner *scanner)
{
    struct work *work = scanner->work;
    size_t start = work->at;
    size_t end = work->at = bytes_search(work->source, start, scanner->left);

    while (scanner->trims_next && start < end && is_blank(work->source.data[start]))
        start++;
    if (has_opening_trim(scanner))
        while (start < end && is_blank(work->source.data[end - 1]))
            end--;
    return bytes_between(work->source, start, end);
}

bool scanner_open(struct scanner *scanner)
{
    struct work *work = scanner->work;

    if (work->at >= work->source.length)
        return false;
    scanner->opened_at = work->at;
    work->at += scanner->left.length + (has_opening_trim(scanner) ? 2 : 0);
    return true;
}

bool scanner_comment(struct scanner *scanner)
{
    struct work *work = scanner->work;

    if (!scanner_skip(scanner, "/*"))
        return false;

    size_t end = bytes_search(work->source, work->at, bytes_of("*/"));
    if (end == work->source.length) {
        work->at = scanner->opened_at;
        work_fail(work, "this comment lacks its */");
        return true;
    }
    work->at = end + 2;
    if (!scanner_is_closing(scanner))
        work_fail(work, "the closing delimiter must follow a comment's */ at once");
    scanner_close(scanner);
    return true;
}

void scanner_blanks(struct scanner *scanner)
{
    while (is_blank(scanner_peek(scanner, 0)) && !has_closing_trim(scanner))
        scanner->work->at++;
}

bool scanner_is_closing(const struct scanner *scanner)
{
    return has_closing_trim(scanner) || (work_spend(scanner->work, scanner->right.length / 8) &&
                                         bytes_start_with(rest_of(scanner, 0), scanner->right));
}

bool scanner_close(struct scanner *scanner)
{
    scanner_blanks(scanner);
    if (!scanner_is_closing(scanner))
        return scanner_refuse(scanner, "the end of the action");
    scanner->trims_next = has_closing_trim(scanner);
    scanner->work->at += scanner->right.length + (scanner->trims_next ? 2 : 0);
    return work_is_sound(scanner->work);
}

bool scanner_skip(struct scanner *scanner, const char *symbol)
{
    if (scanner_peek(scanner, 0) != *symbol ||
        !bytes_start_with(rest_of(scanner, 0), bytes_of(symbol)))
        return false;
    scanner->work->at += strlen(symbol);
    return true;
}

struct bytes scanner_word(struct scanner *scanner)
{
    struct work *work = scanner->work;
    size_t start = work->at;

    for (size_t next = start; next < work->source.length; work->at = next) {
        uint32_t code = code_read(work->source, &next);

        if (code < 0x80 ? !isalnum((int)code) && code != '_'
                        : !work_spend(work, CODE_CLASS_COST) || !code_is(code, "alnum"))
            break;
    }
    return bytes_between(work->source, start, work->at);
}

bool scanner_keyword(struct scanner *scanner, const char *keyword)
{
    size_t start = scanner->work->at;

    if (scanner_skip(scanner, keyword) && scanner_word(scanner).length == 0)
        return true;
    scanner->work->at = start;
    return false;
}

static bool quoted_read(struct scanner *scanner, struct datum *literal)
{
    struct work *work = scanner->work;
    struct bytes rest = rest_of(scanner, 0);
    char quote = rest.data[0];
    SCOPED_TEXT text = {0};
    size_t end = 1;

    while (end < rest.length && rest.data[end] != quote && (quote == '`' || rest.data[end] != '\n'))
        end += quote != '`' && rest.data[end] == '\\' ? 2 : 1;
    if (end >= rest.length || rest.data[end] != quote)
        return work_fail(work, "this %c is never closed", quote);
    if (!spelling_unquote(&text, bytes_between(rest, 1, end), quote))
        return work_fail(work, "this string has an unknown escape; write \\\\ for a backslash, or "
                               "quote it with `");
    *literal = datum_text(work, &text);
    if (quote == '\'') {
        size_t length = 0;

        *literal = datum_integer(text.length > 0 ? code_read(text_bytes(&text), &length) : 0);
        if (length == 0 || length != text.length)
            return work_fail(work, "single quotes hold one character; quote a string with \"");
    }
    work->at += end + 1;
    return true;
}

static size_t number_length(const struct scanner *scanner)
{
    const char *exponents = "eE";
    size_t length = 1;

    for (char c; (c = scanner_peek(scanner, length)); length++) {
        bool is_sign =
            (c == '+' || c == '-') && strchr(exponents, scanner_peek(scanner, length - 1));

        if (!isalnum((unsigned char)c) && c != '_' && c != '.' && !is_sign)
            break;
        if (c == 'x' || c == 'X')
            exponents = "pP";
    }
    return length;
}

static bool real_read(struct bytes spelled, double *real)
{
    SCOPED_TEXT digits = {0};

    for (size_t i = 0; i < spelled.length; i++)
        text_append(&digits, spelled.data + i, spelled.data[i] != '_');
    return spelling_read_float(text_bytes(&digits), real);
}

static bool number_read(struct scanner *scanner, struct datum *literal)
{
    struct work *work = scanner->work;
    struct bytes spelled = bytes_between(rest_of(scanner, 0), 0, number_length(scanner));
    bool is_number = false;

    *literal = datum_integer(0);
    if (spelling_read_integer(spelled, 0, &literal->integer)) {
        is_number = true;
    } else if (spelled.data[spelled.length - 1] == 'i') {
        *literal = (struct datum){DATUM_COMPLEX, .parts = {0}};
        is_number =
            real_read(bytes_between(spelled, 0, spelled.length - 1), &literal->parts.imaginary);
    } else {
        const char *string = arena_strndup(work->arena, spelled.data, spelled.length);

        literal->kind = DATUM_FLOAT;
        is_number = strpbrk(string, strpbrk(string, "xX") ? "pP" : ".eE") &&
                    real_read(spelled, &literal->real);
    }
    if (!is_number)
        return work_fail(work, "this is no number of 64 bits; quote it to make it a string");
    work->at += spelled.length;
    return work_spend(work, literal->kind == DATUM_INTEGER ? 0 : 1000);
}

/* With its imaginary part, if it has one: 1+2i. */
static bool sum_read(struct scanner *scanner, struct datum *literal)
{
    struct datum second = NO_DATUM;

    if (!number_read(scanner, literal))
        return false;
    if ((scanner_peek(scanner, 0) != '+' && scanner_peek(scanner, 0) != '-') ||
        !isdigit((unsigned char)scanner_peek(scanner, 1)))
        return true;
    if (!number_read(scanner, &second) || second.kind != DATUM_COMPLEX ||
        literal->kind == DATUM_COMPLEX)
        return work_fail(scanner->work, "templates have no operators; call add or subtract");
    second.parts.real = literal->kind == DATUM_FLOAT ? literal->real : (double)literal->integer;
    *literal = second;
    return true;
}

bool scanner_literal(struct scanner *scanner, struct datum *literal)
{
    char c = scanner_peek(scanner, 0);
    size_t digit_at = c == '+' || c == '-';

    if (c == '"' || c == '`' || c == '\'')
        return quoted_read(scanner, literal);
    digit_at += scanner_peek(scanner, digit_at) == '.';
    return isdigit((unsigned char)scanner_peek(scanner, digit_at)) && sum_read(scanner, literal);
}

bool scanner_refuse(struct scanner *scanner, const char *expected)
{
    struct work *work = scanner->work;
    size_t end = work->at;

    if (work->at >= work->source.length) {
        work->at = scanner->opened_at;
        return work_fail(work, "this action lacks its %s", work_quote(work, scanner->right));
    }
    code_read(work->source, &end);
    return work_fail(work, "expected %s, not \"%s\"", expected,
                     printable(work->arena, bytes_between(work->source, work->at, end), 8));
}
