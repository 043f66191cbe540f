# There is one for each container, so like jobfs-shim it goes without the sanitizers.
if(NOT JOBFS_SANITIZE_SHIM)
  add_compile_options(-fno-sanitize=all)
  add_link_options(-fno-sanitize=all)
endif()

add_executable(jobfs-docker
  api.c main.c probe.c
  ../descriptor.c ../errand_side.c ../launch.c ../layout.c
  ../../base/arena.c ../../base/error.c ../../base/text.c)
target_link_libraries(jobfs-docker PRIVATE PkgConfig::CURL PkgConfig::JANSSON)
set_target_properties(jobfs-docker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
