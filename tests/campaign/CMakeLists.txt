# These end up in every shim or stand in for every task, so they go without the sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
add_library(campaign-preload MODULE preload.c vfs.c)
target_include_directories(campaign-preload PRIVATE ${SQLITE_INCLUDE_DIRS})
target_link_libraries(campaign-preload PRIVATE ${CMAKE_DL_LIBS})
add_executable(campaign-task task.c)
add_custom_target(campaign DEPENDS jobfs campaign-preload campaign-task)

function(campaign_test name)
  add_test(NAME campaign/${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${ARGN} 1)
  set_tests_properties(campaign/${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

campaign_test(points --only points)
campaign_test(moments-and-disks --only moments --only disks)
campaign_test(catches-no-sync --plant no-sync)

add_test(NAME unit/reliability_page
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/page_test.py ${CMAKE_CTEST_COMMAND}
                 ${PROJECT_BINARY_DIR})
