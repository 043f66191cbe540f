# There is one shim for each task, so it links libc alone.
add_executable(jobfs-shim
  channel.c child.c container_sweep.c log_writer.c main.c mounts.c nursery.c
  process_workload.c remove.c root_folder.c run.c sandbox.c script.c sweep.c tree.c)
set_target_properties(jobfs-shim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The nursery then binds every symbol once, and its shims share the pages.
target_link_options(jobfs-shim PRIVATE LINKER:-z,now)
target_link_libraries(jobfs-shim PRIVATE jobfs_common_lean ${CMAKE_DL_LIBS})
