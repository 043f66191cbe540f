add_library(jobfs_store STATIC store.c sqlite_database.c sqlite_file.c sqlite_schema.c
                               sqlite_store.c watermark.c)
target_sources(jobfs_store PRIVATE etcd_store.c)
target_link_libraries(jobfs_store PUBLIC PkgConfig::UV
                      PRIVATE jobfs_http PkgConfig::JANSSON PkgConfig::SQLITE Threads::Threads)
