unit_test(template SOURCES template_test.c LIBRARIES jobfs_template PkgConfig::JANSSON)
target_compile_definitions(template_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
