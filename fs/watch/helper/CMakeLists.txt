add_executable(jobfs-watch folder.c lookout.c main.c ring.c scan.c trail.c visit.c ../listing.c)
target_link_libraries(jobfs-watch PRIVATE jobfs_common PkgConfig::MD)
set_target_properties(jobfs-watch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
