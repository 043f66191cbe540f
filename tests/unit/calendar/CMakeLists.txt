unit_test(schedule SOURCES schedule_test.c LIBRARIES jobfs_calendar)
target_compile_definitions(schedule_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
unit_test(zone SOURCES zone_test.c LIBRARIES jobfs_calendar Threads::Threads)
