unit_test(control SOURCES control_test.c LIBRARIES jobfs_core)
unit_test(record SOURCES record_test.c LIBRARIES jobfs_core)
unit_test(reschedule SOURCES reschedule_test.c LIBRARIES jobfs_core)
unit_test(command SOURCES command_test.c LIBRARIES sim_world)
