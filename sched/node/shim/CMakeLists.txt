# There is one shim for each task, so it links libc alone, and goes without the sanitizers even in
# builds that have them: they would make it a hundred times larger and far slower to start.
option(JOBFS_SANITIZE_SHIM "Let JOBFS_SANITIZE cover jobfs-shim too" OFF)
if(NOT JOBFS_SANITIZE_SHIM)
  add_compile_options(-fno-sanitize=all)
  add_link_options(-fno-sanitize=all)
endif()

add_executable(jobfs-shim
  account.c channel.c child.c container_sweep.c folders.c log_writer.c main.c mounts.c nursery.c
  process_workload.c remove.c root_folder.c run.c sandbox.c script.c sweep.c tree.c
  ../cgroup.c ../descriptor.c ../environment.c ../errand_side.c ../handover.c ../host.c ../launch.c
  ../layout.c ../path.c ../process.c ../protocol.c
  ../../base/arena.c ../../base/error.c ../../base/text.c)
set_target_properties(jobfs-shim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The nursery then binds every symbol once, and its shims share the pages.
target_link_options(jobfs-shim PRIVATE LINKER:-z,now)
target_link_libraries(jobfs-shim PRIVATE ${CMAKE_DL_LIBS})
