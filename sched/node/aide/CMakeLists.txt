add_executable(jobfs-aide
  main.c place.c render.c render_world.c
  fetch.c fetch_checksum.c fetch_http.c fetch_install.c fetch_source.c fetch_unpack.c)
target_link_libraries(jobfs-aide PRIVATE jobfs_common jobfs_spec jobfs_template PkgConfig::JANSSON
                      PkgConfig::ARCHIVE PkgConfig::CURL PkgConfig::MD)
set_target_properties(jobfs-aide PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
