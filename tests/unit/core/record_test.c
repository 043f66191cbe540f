#include "sched/core/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"

static const struct node_intent sample = {
    .meta =
        (struct node_meta[]){{"rack", {true, {"r\"1\"\n\0\x01", 7}, {0644, 0, 4000000000U, -5}}}},
    .n_meta = 1,
    .drain = {true, {"\xff\xfe", 2}, {0}},
};

/* This text is the store's format: what it says here, released stores say too. */
static const char sample_json[] = "{\"meta\":[{\"key\":\"rack\",\"file\":{\"exists\":true,\"text\":"
                                  "\"r\\\"1\\\"\\n\\u0000\\u0001\","
                                  "\"attrs\":{\"mode\":420,\"gid\":4000000000,\"mtime_ns\":-5}}}],"
                                  "\"drain\":{\"exists\":true,\"text\":{\"hex\":\"fffe\"}}}";

static void any_bytes_are_stored_and_read_back(void **state)
{
    SCOPED_ARENA arena = {0};
    struct error err = {0};
    void *decoded = NULL;

    (void)state;
    assert_string_equal(record_encode(&arena, RECORD_NODE_INTENT, &sample), sample_json);
    assert_int_equal(record_decode(&arena, RECORD_NODE_INTENT, sample_json, &decoded, &err), 0);
    assert_true(record_equal(RECORD_NODE_INTENT, decoded, &sample));
}

static void numbers_are_stored_to_their_limits(void **state)
{
    static const int64_t numbers[] = {INT64_MIN, -10, -1, 1, 9, 10, INT64_MAX};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        SCOPED_ARENA arena = {0};
        const struct node_intent intent = {.drain.attrs.mtime_ns = numbers[i]};

        assert_string_equal(record_encode(&arena, RECORD_NODE_INTENT, &intent),
                            arena_printf(&arena, "{\"drain\":{\"attrs\":{\"mtime_ns\":%lld}}}",
                                         (long long)numbers[i]));
    }
}

static void a_clone_is_equal_and_shares_nothing(void **state)
{
    struct node_intent *clone = record_clone(RECORD_NODE_INTENT, &sample);

    (void)state;
    assert_true(record_equal(RECORD_NODE_INTENT, clone, &sample));
    assert_ptr_not_equal(clone->meta[0].key, sample.meta[0].key);
    clone->meta[0].file.attrs.mode = 0600;
    assert_false(record_equal(RECORD_NODE_INTENT, clone, &sample));
    free(clone);
}

static void absent_fields_read_as_zero_and_unknown_ones_are_passed_over(void **state)
{
    SCOPED_ARENA arena = {0};
    struct error err = {0};
    void *decoded = NULL;

    (void)state;
    assert_int_equal(record_decode(&arena, RECORD_REPORT, "{\"colour\":1}", &decoded, &err), 0);

    const struct report *report = decoded;
    assert_string_equal(report->id, "");
    assert_null(report->failure);
    assert_int_equal(report->state, ALLOC_PENDING);
}

static void a_wrong_value_is_refused_by_its_field(void **state)
{
    static const struct pair rows[] = {
        {"{\"state\":\"asleep\"}", "state"}, {"{\"tasks\":[{\"pid\":4294967296}]}", "pid"},
        {"{\"tasks\":{}}", "tasks"},         {"{\"id\":{\"hex\":\"f\"}}", "id"},
        {"{\"healthy\":1}", "healthy"},      {"[]", "not a JSON object"},
        {"{", "not a JSON object"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        SCOPED_ARENA arena = {0};
        struct error err = {0};
        void *decoded = NULL;

        assert_int_equal(record_decode(&arena, RECORD_REPORT, rows[i].key, &decoded, &err),
                         -EINVAL);
        assert_non_null(strstr(err.message, rows[i].value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_are_stored_and_read_back),
        cmocka_unit_test(numbers_are_stored_to_their_limits),
        cmocka_unit_test(a_clone_is_equal_and_shares_nothing),
        cmocka_unit_test(absent_fields_read_as_zero_and_unknown_ones_are_passed_over),
        cmocka_unit_test(a_wrong_value_is_refused_by_its_field),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
