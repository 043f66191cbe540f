# It has the loop of jobfs-shim, compiled anew because that one alone has fault points.
add_executable(jobfs-docker
  api.c binds.c blueprint.c chore.c container.c container_workload.c control.c credentials.c
  fault.c frames.c image.c main.c output.c ports.c probe.c script.c settings.c witness.c
  ../shim/channel.c ../shim/log_writer.c ../shim/run.c)
target_link_libraries(jobfs-docker PRIVATE jobfs_common_lean PkgConfig::CURL PkgConfig::JANSSON)

# It runs inside any image, so it may need no library.
add_executable(jobfs-pause pause.c)
target_compile_options(jobfs-pause PRIVATE -fno-sanitize=all)
target_link_options(jobfs-pause PRIVATE -fno-sanitize=all -static)
add_dependencies(jobfs-docker jobfs-pause)

set_target_properties(jobfs-docker jobfs-pause PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
