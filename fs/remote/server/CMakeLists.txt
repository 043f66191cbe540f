pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

set(node ${PROJECT_SOURCE_DIR}/sched/node)
add_executable(jobfs-logs
  credentials.c holds.c main.c port.c question.c
  ${node}/descriptor.c ${node}/host.c ${node}/layout.c ${node}/logs.c)
target_link_libraries(jobfs-logs PRIVATE jobfs_base PkgConfig::GNUTLS PkgConfig::MICROHTTPD)
set_target_properties(jobfs-logs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
