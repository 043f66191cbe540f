add_executable(jobfs-tasks main.c)
target_link_libraries(jobfs-tasks PRIVATE jobfs_common)
set_target_properties(jobfs-tasks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
