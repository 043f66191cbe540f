#include <stdio.h>

#include "fs/snapshot.h"
#include "tests/unit/unit.h"

#define START_MS 10000

static struct snapshot_cache cache;

static int teardown(void **state)
{
    (void)state;
    snapshot_cache_release(&cache);
    return cache.bytes == 0 ? 0 : -1;
}

static struct snapshot *put(const char *key, uint64_t stamp, const char *string, int64_t now_ms)
{
    struct text text = {0};

    text_puts(&text, string);
    return snapshot_cache_put(&cache, key, stamp, &text, now_ms);
}

static void a_new_stamp_ends_a_rendering_but_not_for_its_reader(void **state)
{
    struct snapshot *held = snapshot_hold(put("f", 1, "old", START_MS));

    (void)state;
    assert_ptr_equal(snapshot_cache_get(&cache, "f", 1, START_MS), held);
    assert_null(snapshot_cache_get(&cache, "f", 2, START_MS));
    put("f", 2, "new", START_MS);
    assert_string_equal(text_string(&held->text), "old");
    assert_string_equal(text_string(&snapshot_cache_peek(&cache, "f")->text), "new");
    snapshot_drop(held);
}

static void a_rendering_ages_only_between_readers(void **state)
{
    struct snapshot *snapshot = put("f", 1, "in 9s", START_MS);

    (void)state;
    assert_non_null(snapshot_cache_get(&cache, "f", 1, START_MS + SNAPSHOT_FRESH_MS - 1));
    assert_non_null(snapshot_cache_get(&cache, "f", 1, START_MS + SNAPSHOT_FRESH_MS));
    snapshot_drop(snapshot_hold(snapshot));
    assert_null(snapshot_cache_get(&cache, "f", 1, START_MS + SNAPSHOT_FRESH_MS));
}

static void a_reader_cannot_stop_the_clock_for_others(void **state)
{
    struct snapshot *held = snapshot_hold(put("f", 1, "in 9s", START_MS));

    (void)state;
    assert_non_null(snapshot_cache_get(&cache, "f", 1, START_MS + SNAPSHOT_STALE_MS - 1));
    assert_null(snapshot_cache_get(&cache, "f", 1, START_MS + SNAPSHOT_STALE_MS));
    snapshot_drop(held);
}

static void the_time_of_change_follows_the_text(void **state)
{
    (void)state;
    put("f", 1, "same", START_MS);
    assert_int_equal(put("f", 2, "same", START_MS + 1)->changed_at_ms, START_MS);
    assert_int_equal(put("f", 3, "other", START_MS + 2)->changed_at_ms, START_MS + 2);
}

static void the_oldest_makes_room(void **state)
{
    char key[16];

    (void)state;
    for (int i = 0; i <= SNAPSHOT_CACHE_MAX_FILES; i++) {
        snprintf(key, sizeof key, "%d", i);
        put(key, 1, "x", START_MS);
    }
    assert_null(snapshot_cache_peek(&cache, "0"));
    assert_non_null(snapshot_cache_peek(&cache, "1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_new_stamp_ends_a_rendering_but_not_for_its_reader, teardown),
        cmocka_unit_test_teardown(a_rendering_ages_only_between_readers, teardown),
        cmocka_unit_test_teardown(a_reader_cannot_stop_the_clock_for_others, teardown),
        cmocka_unit_test_teardown(the_time_of_change_follows_the_text, teardown),
        cmocka_unit_test_teardown(the_oldest_makes_room, teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
