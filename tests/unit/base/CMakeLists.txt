unit_test(base SOURCES base_test.c LIBRARIES jobfs_base)
