add_executable(bench-latency latency.c)

add_executable(bench-scale scale/fleet.c scale/main.c scale/stored.c)
target_link_libraries(bench-scale PRIVATE jobfs_core)
