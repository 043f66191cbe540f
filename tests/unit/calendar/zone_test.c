/* Reading TZif data, and finding it by name. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"
#include "sched/calendar/tzdata.h"
#include "tests/unit/base/rows.h"

#define YEAR_S (366 * DAY_S)
#define CHANGE_S 1000000

static void number_put(int64_t number, int n_bytes)
{
    while (n_bytes-- > 0)
        text_append(&out, &(char){(char)((uint64_t)number >> 8 * n_bytes)}, 1);
}

/* From OLD at -1 hour to NEW at +1 hour, at CHANGE_S. */
static void table_put(char version, int time_bytes)
{
    const int counts[] = {0, 0, 0, 1, 2, 8};

    text_puts(&out, "TZif");
    text_append(&out, (char[16]){version}, 16);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        number_put(counts[i], 4);
    number_put(CHANGE_S, time_bytes);
    number_put(1, 1);
    number_put(-HOUR_S, 4);
    number_put(0, 2);
    number_put(HOUR_S, 4);
    number_put(4, 2);
    text_append(&out, "OLD\0NEW", 8);
}

static struct bytes tzif_of(char version, const char *rule)
{
    text_resize(&out, 0);
    table_put(version, 4);
    if (version) {
        table_put(version, 8);
        text_printf(&out, "\n%s\n", rule);
    }
    return text_bytes(&out);
}

/* NULL if it is refused. The copy lets the sanitizer see a read past the end. */
static const struct zone *zone_of(struct bytes tzif)
{
    char *exact = memcpy(heap_alloc(tzif.length + !tzif.length, 1), tzif.data, tzif.length);
    const struct zone *zone = NULL;
    struct error err;
    int rc = zone_parse(&arena, (struct bytes){exact, tzif.length}, &zone, &err);

    free(exact);
    assert_int_equal(rc, zone ? 0 : -EINVAL);
    return zone;
}

static void libc_compare_at(const struct zone *zone, time_t at_s)
{
    struct tm parts;
    char wanted[64];

    strftime(wanted, sizeof wanted, "%Y-%m-%d %H:%M:%S %Z", localtime_r(&at_s, &parts));
    assert_string_equal(zone_format(&arena, zone, at_s * SECOND_MS + 999), wanted);
}

/* At both ends of each span, and in its middle. */
static void libc_compare(const struct zone *zone, const char *tz, int64_t from_s)
{
    const int64_t end_s = 135 * YEAR_S;

    assert_non_null(zone);
    setenv("TZ", tz, 1);
    tzset();
    for (int64_t at_s = from_s; at_s < end_s;) {
        int64_t until_s = zone_span_at(zone, at_s).until_s;

        until_s = until_s < end_s ? until_s : end_s;
        libc_compare_at(zone, at_s);
        libc_compare_at(zone, (at_s + until_s) / 2);
        libc_compare_at(zone, until_s - 1);
        at_s = until_s;
    }
}

static void zones_and_rules_read_as_in_libc(void **state)
{
    static const char *const names[] = {
        "America/New_York",  "America/Nuuk",  "America/Santiago", "Australia/Lord_Howe",
        "Africa/Casablanca", "Europe/Dublin", "Asia/Kathmandu",   "Etc/GMT+5"};
    static const char *const rules[] = {
        "<+0530>-5:30",
        "AAA3BBB,J59,J60/4",
        "AAA+3:15:20BBB1,59/0,300/-1:30",
        "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
        "AAA-2BBB,M3.4.4/50,M10.4.4/167",
        "AAA-12BBB,M9.5.0,M2.5.3/3",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        libc_compare(tzdata_find(names[i]), names[i], CIVIL_FIRST_S);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        libc_compare(zone_of(tzif_of('3', rules[i])), rules[i], YEAR_S);
}

static void every_version_is_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        const struct zone *zone = zone_of(tzif_of("\000234"[i], ""));

        assert_string_equal(zone_format(&arena, zone, CHANGE_S * SECOND_MS - 1),
                            "1970-01-12 12:46:39 OLD");
        assert_string_equal(zone_format(&arena, zone, CHANGE_S * SECOND_MS),
                            "1970-01-12 14:46:40 NEW");
    }

    const struct zone *always = zone_of(tzif_of('3', "EST5EDT,0/0,J365/25"));
    for (int64_t at_s = YEAR_S; at_s < 6 * YEAR_S; at_s = zone_span_at(always, at_s).until_s)
        assert_string_equal(zone_span_at(always, at_s).abbreviation, "EDT");
}

static void damage_is_refused(void **state)
{
    static const char *const rules[] = {"EST",
                                        "5",
                                        "<EST5",
                                        "EST25",
                                        "EST5EDT",
                                        "EST5EDT,M3.2.0",
                                        "EST5EDT,M13.2.0,0",
                                        "EST5EDT,J0,1",
                                        "EST5EDT,1/168,2",
                                        "EST5EDT,1,2 "};
    /* From the end of version 1: a clock's index, an offset, a name's index, and a letter. */
    static const size_t places[] = {21, 14, 9, 2};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        assert_null(zone_of(tzif_of('2', rules[i])));
    for (struct bytes cut = tzif_of('2', "NEW-1"); cut.length-- > 0;)
        assert_null(zone_of(cut));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct bytes tzif = tzif_of(0, NULL);

        out.data[out.length - places[i]] = '\033';
        assert_null(zone_of(tzif));
    }
}

static void file_put(const char *path, off_t length)
{
    FILE *file = fopen(path, "we");
    struct bytes tzif = tzif_of('2', "NEW-1");

    assert_non_null(file);
    fwrite(tzif.data, 1, tzif.length, file);
    fclose(file);
    assert_int_equal(truncate(path, length ? length : (off_t)tzif.length), 0);
}

static void *late_find(void *unused)
{
    (void)unused;
    return (void *)tzdata_find("Late");
}

static void only_zone_files_are_found(void **state)
{
    static const char *const others[] = {"",
                                         "Huge",
                                         "Pipe",
                                         "./Late",
                                         "Late/",
                                         "/Late",
                                         "Loop",
                                         "Loop/../Late",
                                         "Loop/Loop/Loop/Loop/Late",
                                         "Europe/Paris"};
    char folder[] = "/tmp/jobfs-zones-XXXXXX";
    pthread_t threads[4];
    void *found[COUNT_OF(threads)];

    (void)state;
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    setenv("TZDIR", folder, 1);
    assert_ptr_equal(tzdata_find("UTC"), &zone_utc);
    assert_non_null(tzdata_find("Local"));
    assert_null(tzdata_find("Late"));
    file_put("Late", 0);
    file_put("Huge", (off_t)1 << 30);
    assert_int_equal(mkfifo("Pipe", 0600) | symlink(".", "Loop"), 0);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(tzdata_find(others[i]));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, late_find, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &found[i]);
    assert_int_equal(unlink("Late") | unlink("Huge") | unlink("Pipe") | unlink("Loop"), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_non_null(tzdata_find("Late"));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_ptr_equal(found[i], tzdata_find("Late"));
    unsetenv("TZDIR");
}

static void a_slip_gets_a_suggestion(void **state)
{
    static const struct pair slips[] = {
        {"Europe/Berln", "Europe/Berlin"},        {"berlin", "Europe/Berlin"},      {"utc", "UTC"},
        {"America/New York", "America/New_York"}, {"Asia/London", "Europe/London"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        assert_string_equal(tzdata_suggest(&arena, slips[i].key), slips[i].value);
    assert_null(tzdata_suggest(&arena, "Mars/Olympus_Mons"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(zones_and_rules_read_as_in_libc, teardown),
        cmocka_unit_test_teardown(every_version_is_read, teardown),
        cmocka_unit_test_teardown(damage_is_refused, teardown),
        cmocka_unit_test_teardown(a_slip_gets_a_suggestion, teardown),
        cmocka_unit_test_teardown(only_zone_files_are_found, teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
