add_library(jobfs_cli STATIC bare_folder.c cluster_options.c config_file.c flags.c
                             mount_point.c options.c)
target_link_libraries(jobfs_cli PUBLIC jobfs_fs)

add_executable(jobfs backup.c daemon.c inspect.c job_file.c main.c restore.c store_command.c
                     validate.c)
target_sources(jobfs PRIVATE help.c)
file(RELATIVE_PATH helpers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jobfs)
set_source_files_properties(daemon.c PROPERTIES COMPILE_DEFINITIONS HELPERS_FROM_BIN="${helpers}")
target_link_libraries(jobfs PRIVATE jobfs_backup jobfs_cli)
set_target_properties(jobfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

target_sources(jobfs PRIVATE client.c following.c progress.c registration.c run.c vigil.c)
target_link_libraries(jobfs PRIVATE PkgConfig::JANSSON Threads::Threads)
