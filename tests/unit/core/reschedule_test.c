#include "sched/core/reschedule.h"

#include "sched/base/times.h"
#include "tests/unit/unit.h"

/* The delays that a slot gets when each of its allocs fails after `lifetime_ms`. */
static void assert_delays(struct reschedule_policy policy, int64_t lifetime_ms,
                          const char *expected)
{
    SCOPED_ARENA arena = {0};
    struct assignment alloc = {.created_at_ms = DAY_MS};
    const char *delays = "";

    for (int i = 0; i < 7; i++) {
        int64_t failed_at_ms = alloc.created_at_ms + lifetime_ms;
        int64_t delay_ms = reschedule_delay_ms(&policy, &alloc, failed_at_ms);

        if (delay_ms == TIME_NEVER)
            break;

        struct assignment next = {.created_at_ms = failed_at_ms + delay_ms};
        reschedule_record(&arena, &policy, &alloc,
                          (struct reschedule_event){failed_at_ms, delay_ms}, &next);
        alloc = next;
        delays =
            arena_printf(&arena, "%s%s%s", delays, i ? " " : "", duration_format(&arena, delay_ms));
    }
    assert_string_equal(delays, expected);
}

static struct reschedule_policy unlimited(enum delay_function function)
{
    return (struct reschedule_policy){.unlimited = true,
                                      .delay_ms = 5 * SECOND_MS,
                                      .max_delay_ms = MINUTE_MS,
                                      .delay_function = function};
}

static void delays_follow_their_function_up_to_the_ceiling(void **state)
{
    (void)state;
    assert_delays(unlimited(DELAY_CONSTANT), SECOND_MS, "5s 5s 5s 5s 5s 5s 5s");
    assert_delays(unlimited(DELAY_EXPONENTIAL), SECOND_MS, "5s 10s 20s 40s 1m 1m 1m");
    assert_delays(unlimited(DELAY_FIBONACCI), SECOND_MS, "5s 5s 10s 15s 25s 40s 1m");
}

static void an_alloc_that_lasts_resets_the_delay(void **state)
{
    (void)state;
    assert_delays(unlimited(DELAY_EXPONENTIAL), HOUR_MS, "5s 5s 5s 5s 5s 5s 5s");
}

static void attempts_count_within_their_interval(void **state)
{
    struct reschedule_policy policy = {.attempts = 3, .interval_ms = HOUR_MS, .delay_ms = 5000};

    (void)state;
    assert_delays(policy, SECOND_MS, "5s 5s 5s");
    assert_delays(policy, 20 * MINUTE_MS, "5s 5s 5s 5s 5s 5s 5s");
    assert_delays((struct reschedule_policy){0}, SECOND_MS, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delays_follow_their_function_up_to_the_ceiling),
        cmocka_unit_test(an_alloc_that_lasts_resets_the_delay),
        cmocka_unit_test(attempts_count_within_their_interval),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
