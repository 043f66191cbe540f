foreach(name constraint diff faults hcl job language runs stream)
  unit_test(spec_${name} SOURCES ${name}_test.c LIBRARIES jobfs_spec)
endforeach()

unit_test(spec_page SOURCES page_test.c LIBRARIES jobfs_spec)
target_compile_definitions(spec_page_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

unit_test(spec_nomad SOURCES nomad_test.c LIBRARIES jobfs_spec PkgConfig::JANSSON)
target_compile_definitions(spec_nomad_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit/spec_corpus COMMAND spec_nomad_test corpus)
set_tests_properties(unit/spec_corpus PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
