# What needs no main(), so that unit tests can link it.
add_library(jobfs_cli STATIC
  bare_folder.c cluster_options.c config_file.c flags.c mount_point.c options.c path.c
  run/progress.c)
target_link_libraries(jobfs_cli PUBLIC jobfs_fs PRIVATE PkgConfig::JANSSON)

add_executable(jobfs
  backup.c daemon.c help.c inspect.c job_file.c main.c restore.c store_command.c validate.c
  run/client.c run/following.c run/registration.c run/run.c run/vigil.c)
target_link_libraries(jobfs PRIVATE jobfs_backup jobfs_cli PkgConfig::JANSSON Threads::Threads)
set_target_properties(jobfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(RELATIVE_PATH helpers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jobfs)
set_source_files_properties(daemon.c PROPERTIES COMPILE_DEFINITIONS HELPERS_FROM_BIN="${helpers}")
