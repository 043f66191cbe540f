add_executable(jobfs-tasks
  main.c ../cgroup.c ../cgroup_parent.c ../descriptor.c ../host.c ../layout.c ../path.c ../process.c
  ../readiness.c)
target_link_libraries(jobfs-tasks PRIVATE jobfs_base)
set_target_properties(jobfs-tasks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
