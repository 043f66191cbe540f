#include "sched/spec/hcl/evaluator.h"

#include <errno.h>

#define NAME_SHOWN_BYTES 64

bool evaluator_is_heard(const struct evaluator *evaluator)
{
    return !evaluator->context.is_muted && !evaluator->is_exhausted && !evaluator->faults->has_more;
}

__attribute__((format(printf, 5, 0))) static void fault_add(struct evaluator *evaluator, int code,
                                                            uint32_t at, const char *shown,
                                                            const char *format, va_list arguments)
{
    /* A fault that repeats is told once, but put into words each time. */
    const size_t repeat_cost = 1024;

    if (evaluator->context.scope && evaluator_is_heard(evaluator))
        evaluator->spent += repeat_cost;
    if (!evaluator->context.is_muted && !evaluator->is_exhausted)
        faults_vadd(evaluator->faults, code, at, shown, format, arguments);
}

struct value evaluator_fail(struct evaluator *evaluator, uint32_t at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fault_add(evaluator, EINVAL, at, NULL, format, arguments);
    va_end(arguments);
    return value_failed(at);
}

struct value evaluator_fail_as(struct evaluator *evaluator, int code, uint32_t at,
                               const char *shown, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fault_add(evaluator, code, at, shown, format, arguments);
    va_end(arguments);
    return value_failed(at);
}

struct value evaluator_exhaust(struct evaluator *evaluator, uint32_t at)
{
    bool was_muted = evaluator->context.is_muted;

    evaluator->context.is_muted = false;
    evaluator_fail_as(evaluator, EFBIG, at, NULL,
                      "evaluating this file takes too many steps or too much memory; it got as far "
                      "as here");
    evaluator->context.is_muted = was_muted;
    evaluator->is_exhausted = true;
    return value_failed(at);
}

bool evaluator_spend(struct evaluator *evaluator, uint32_t at, size_t cost)
{
    if (cost > EVALUATION_BUDGET || (evaluator->spent += cost) > EVALUATION_BUDGET)
        evaluator_exhaust(evaluator, at);
    return !evaluator->is_exhausted;
}

bool evaluator_append(struct evaluator *evaluator, uint32_t at, struct text *out,
                      struct bytes bytes)
{
    /* Once in the buffer, and once more where it is copied to. */
    if (!evaluator_spend(evaluator, at, 2 * bytes.length + 1))
        return false;
    text_append(out, bytes.data, bytes.length);
    return true;
}

const char *hcl_word(const struct evaluator *evaluator, const struct hcl_node *node)
{
    struct bytes word = hcl_span_bytes(evaluator->text, node->word);

    return arena_strndup(evaluator->arena, word.data, word.length);
}

bool hcl_word_is(const struct evaluator *evaluator, const struct hcl_node *node, const char *word)
{
    return bytes_equal(hcl_span_bytes(evaluator->text, node->word), bytes_of(word));
}

const char *hcl_name_shown(const struct evaluator *evaluator, const char *name)
{
    return evaluator_is_heard(evaluator)
               ? printable(evaluator->arena, bytes_of(name), NAME_SHOWN_BYTES)
               : "";
}

const char *hcl_hint(const struct evaluator *evaluator, const char *meant)
{
    if (!meant || !evaluator_is_heard(evaluator))
        return "";
    return arena_printf(evaluator->arena, "; did you mean \"%s\"?",
                        hcl_name_shown(evaluator, meant));
}
