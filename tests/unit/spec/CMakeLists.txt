foreach(name constraint diff faults hcl job stream)
  unit_test(spec_${name} SOURCES ${name}_test.c LIBRARIES jobfs_spec)
endforeach()
