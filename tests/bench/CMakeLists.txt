add_executable(bench-latency latency.c)
