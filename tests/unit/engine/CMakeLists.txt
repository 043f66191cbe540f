unit_test(id_table SOURCES id_table_test.c LIBRARIES jobfs_engine)
