add_library(jobfs_store STATIC store.c sqlite_database.c sqlite_file.c sqlite_schema.c
                               sqlite_store.c watermark.c)
target_link_libraries(jobfs_store PUBLIC PkgConfig::UV PRIVATE PkgConfig::SQLITE Threads::Threads)
