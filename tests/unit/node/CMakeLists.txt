add_executable(node_restless restless.c)
target_compile_options(node_restless PRIVATE -fno-sanitize=all)
target_link_options(node_restless PRIVATE -fno-sanitize=all)

set(shim ${PROJECT_SOURCE_DIR}/sched/node/shim)
add_library(node_rig STATIC rig.c sample.c ${shim}/log_writer.c)
target_link_libraries(node_rig PUBLIC jobfs_node PkgConfig::CMOCKA)
target_compile_definitions(node_rig PUBLIC SHIM_PATH="$<TARGET_FILE:jobfs-shim>"
                                           RESTLESS_PATH="$<TARGET_FILE:node_restless>")
add_dependencies(node_rig node_restless)

foreach(name check formats launch logs machine recovery runner)
  unit_test(node_${name} SOURCES ${name}_test.c LIBRARIES node_rig)
endforeach()

set(docker ${PROJECT_SOURCE_DIR}/sched/node/docker)
unit_test(node_docker_fault SOURCES docker_fault_test.c ${docker}/api.c ${docker}/fault.c
          LIBRARIES jobfs_common PkgConfig::CURL PkgConfig::JANSSON)
