#include "sched/calendar/civil.h"

#define EPOCH_WEEKDAY 4
#define DAYS_BEFORE_EPOCH 719162
#define DAYS_IN_400_YEARS 146097

int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static bool year_is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* Month 13 stands for the end of the year. */
static int days_before_month(int year, int month)
{
    static const int days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};

    return days[month - 1] + (month > 2 && year_is_leap(year));
}

int civil_month_days(int year, int month)
{
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

int64_t civil_day_number(int year, int month, int day)
{
    int64_t past = year - 1;
    int64_t year_start = 365 * past + past / 4 - past / 100 + past / 400 - DAYS_BEFORE_EPOCH;

    return year_start + days_before_month(year, month) + day - 1;
}

int civil_weekday(int64_t day_number)
{
    return (int)((day_number % WEEK_DAYS + WEEK_DAYS + EPOCH_WEEKDAY) % WEEK_DAYS);
}

struct civil civil_of(int64_t wall_s)
{
    int64_t number = floor_divide(wall_s, DAY_S);
    /* The right year, or the one before. */
    int year = 1 + (int)((number + DAYS_BEFORE_EPOCH) * 400 / DAYS_IN_400_YEARS);
    int month = 1;

    year += civil_day_number(year + 1, 1, 1) <= number;

    int into_year = (int)(number - civil_day_number(year, 1, 1));
    while (month < 12 && days_before_month(year, month + 1) <= into_year)
        month++;
    return (struct civil){year, month, 1 + into_year - days_before_month(year, month),
                          (int)(wall_s - number * DAY_S)};
}
