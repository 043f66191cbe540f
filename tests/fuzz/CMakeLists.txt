# Only JOBFS_FUZZ links these, since that takes clang. Any build knows how to compile them, for lint.
add_custom_target(fuzzers)

function(fuzz_target name)
  if(JOBFS_FUZZ)
    add_executable(fuzz-${name} ${name}.c)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
  else()
    add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL ${name}.c)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
endfunction()

fuzz_target(control sim_world)
fuzz_target(cron jobfs_calendar)
fuzz_target(spec jobfs_spec)
fuzz_target(template jobfs_template)
