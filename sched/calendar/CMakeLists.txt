add_library(jobfs_calendar STATIC civil.c cron.c cron_next.c schedule.c tzdata.c zone.c zone_rule.c)
target_link_libraries(jobfs_calendar PUBLIC jobfs_base PRIVATE Threads::Threads)
