# What the daemon and the programs that it starts share. It needs libc alone.
set(sources
  account.c cgroup.c cgroup_parent.c descriptor.c environment.c errand_side.c folders.c handover.c
  host.c launch.c layout.c logs.c path.c process.c protocol.c readiness.c)
add_library(jobfs_common STATIC ${sources})
target_link_libraries(jobfs_common PUBLIC jobfs_base)

# The same, and base, for the programs of which there is one for each task. They go without the
# sanitizers even in builds that have them, which would make them a hundred times larger and far
# slower to start.
option(JOBFS_SANITIZE_SHIM "Let JOBFS_SANITIZE cover jobfs-shim and jobfs-docker too" OFF)
get_target_property(base_sources jobfs_base SOURCES)
list(TRANSFORM base_sources PREPEND ${PROJECT_SOURCE_DIR}/sched/base/)
add_library(jobfs_common_lean STATIC ${sources} ${base_sources})
if(NOT JOBFS_SANITIZE_SHIM)
  target_compile_options(jobfs_common_lean PUBLIC -fno-sanitize=all)
  target_link_options(jobfs_common_lean INTERFACE -fno-sanitize=all)
endif()
