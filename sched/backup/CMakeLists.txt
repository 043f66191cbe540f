add_library(jobfs_backup STATIC backup.c file.c image.c refill.c restore.c)
target_link_libraries(jobfs_backup PUBLIC jobfs_engine
                      PRIVATE jobfs_store PkgConfig::JANSSON PkgConfig::MD)
