add_library(jobfs_core STATIC
  agenda.c apply.c changes.c journal.c model.c query.c
  record_clone.c record_decode.c record_encode.c record_schema.c)
target_link_libraries(jobfs_core PUBLIC jobfs_base jobfs_spec PRIVATE PkgConfig::JANSSON m)
