add_subdirectory(common)

add_library(jobfs_node STATIC
  alloc_run.c allocs_folder.c attempt.c checker.c errand.c fingerprint.c ledger.c probe.c remover.c
  rendering.c run_parts.c runner.c spawner.c supply.c tidings.c
  machine/alloc_health.c machine/alloc_machine.c machine/check_machine.c machine/chronicle.c
  machine/lifecycle.c machine/offer.c machine/offer_resolve.c machine/task_launch.c
  machine/task_machine.c)
target_link_libraries(jobfs_node PUBLIC jobfs_common jobfs_core PkgConfig::UV
                      PRIVATE jobfs_http PkgConfig::JANSSON)

add_subdirectory(shim)
add_dependencies(jobfs_node jobfs-shim)

add_subdirectory(aide)
add_dependencies(jobfs_node jobfs-aide)

add_subdirectory(docker)
add_dependencies(jobfs_node jobfs-docker)

add_subdirectory(unit)
add_dependencies(jobfs_node jobfs-tasks)
