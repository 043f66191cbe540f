pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# unit_test(NAME SOURCES a.c ... LIBRARIES target ...) builds and registers one cmocka program.
function(unit_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${TEST_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${TEST_LIBRARIES} PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND ${name}_test)
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(unit/base)
add_subdirectory(unit/store)
add_subdirectory(unit/spec)
add_subdirectory(unit/core)
add_subdirectory(unit/node)
add_subdirectory(unit/fs)
add_subdirectory(mount)
add_subdirectory(bench)
