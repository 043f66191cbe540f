add_library(jobfs_node STATIC
  alloc_machine.c alloc_run.c attempt.c chronicle.c descriptor.c environment.c errand.c
  fingerprint.c host.c launch.c
  layout.c logs.c process.c protocol.c remover.c runner.c spawner.c task_launch.c task_machine.c)
target_link_libraries(jobfs_node PUBLIC jobfs_base jobfs_core PkgConfig::UV)

add_subdirectory(shim)
add_dependencies(jobfs_node jobfs-shim)

add_subdirectory(aide)
add_dependencies(jobfs_node jobfs-aide)

add_subdirectory(docker)
add_dependencies(jobfs_node jobfs-docker)
