add_library(jobfs_node STATIC
  alloc_health.c alloc_machine.c alloc_run.c allocs_folder.c attempt.c cgroup.c cgroup_parent.c
  check_machine.c checker.c chronicle.c descriptor.c environment.c errand.c fingerprint.c handover.c
  host.c launch.c layout.c ledger.c lifecycle.c logs.c offer.c offer_resolve.c path.c probe.c
  process.c protocol.c readiness.c remover.c rendering.c run_parts.c runner.c spawner.c supply.c
  task_launch.c task_machine.c tidings.c)
target_link_libraries(jobfs_node PUBLIC jobfs_base jobfs_core PkgConfig::UV
                      PRIVATE jobfs_http PkgConfig::JANSSON)

add_subdirectory(shim)
add_dependencies(jobfs_node jobfs-shim)

add_subdirectory(aide)
add_dependencies(jobfs_node jobfs-aide)

add_subdirectory(docker)
add_dependencies(jobfs_node jobfs-docker)

add_subdirectory(unit)
add_dependencies(jobfs_node jobfs-tasks)
