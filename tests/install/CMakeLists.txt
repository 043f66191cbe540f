# `run` builds the tree anew, so it is a step of .ci/run and no test here.
add_test(NAME install/manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual ${PROJECT_BINARY_DIR})
