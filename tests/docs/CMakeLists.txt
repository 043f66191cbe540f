foreach(check includes pages reference)
  add_test(NAME docs/${check} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${check}_test.py)
endforeach()

# As in tests/mount: each function `test_CASE` becomes the test docs/transcripts/CASE.
foreach(topic pages cluster_pages metrics nomad programs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${topic}.test.sh)
  file(STRINGS ${topic}.test.sh heads REGEX "^test_[A-Za-z0-9_]+\\(\\)")
  foreach(head ${heads})
    string(REGEX REPLACE "^test_([A-Za-z0-9_]+).*" "\\1" case "${head}")
    add_test(NAME docs/transcripts/${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${topic} ${case})
    set_tests_properties(docs/transcripts/${case} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
