add_executable(bench-task task.c)

add_executable(bench-scale scale/fleet.c scale/main.c scale/stored.c)
target_link_libraries(bench-scale PRIVATE jobfs_core)
# For its checks, not its time.
add_test(NAME sim/scale COMMAND bench-scale --nodes 50 system spread load)
