foreach(name buffer child hidden scratch slips snapshot table)
  unit_test(fs_${name} SOURCES ${name}_test.c LIBRARIES jobfs_fs)
endforeach()
unit_test(fs_cli SOURCES cli_test.c LIBRARIES jobfs_cli)
