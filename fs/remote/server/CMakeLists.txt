pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

add_executable(jobfs-logs credentials.c holds.c main.c port.c question.c)
target_link_libraries(jobfs-logs PRIVATE jobfs_common PkgConfig::GNUTLS PkgConfig::MICROHTTPD)
set_target_properties(jobfs-logs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
