# Each function `test_CASE` in a file TOPIC.test.sh becomes the test mount/TOPIC/CASE.
file(GLOB files CONFIGURE_DEPENDS *.test.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

foreach(file ${files})
  get_filename_component(topic ${file} NAME_WE)
  file(STRINGS ${file} heads REGEX "^test_[A-Za-z0-9_]+\\(\\)")
  foreach(head ${heads})
    string(REGEX REPLACE "^test_([A-Za-z0-9_]+).*" "\\1" case "${head}")
    add_test(NAME mount/${topic}/${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${topic} ${case})
    set_tests_properties(mount/${topic}/${case} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
    # Eight servers that are busy throughout: four such cases at once starve on two slow cores.
    if(topic STREQUAL cluster_faults)
      set_tests_properties(mount/${topic}/${case} PROPERTIES PROCESSORS 2)
    endif()
  endforeach()
endforeach()
