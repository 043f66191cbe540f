add_test(NAME unit/linearizability COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_test.py)
set_tests_properties(unit/linearizability PROPERTIES TIMEOUT 300)
