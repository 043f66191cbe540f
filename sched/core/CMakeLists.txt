add_library(jobfs_core STATIC
  agenda.c apply.c changes.c collect.c command.c command_count.c command_job.c command_node.c
  command_spec.c command_verb.c control.c converge.c feasible.c health.c health_text.c journal.c
  judge.c model.c observe.c place.c planner.c preempt.c preview.c query.c reconcile.c
  record_clone.c record_decode.c record_encode.c record_equal.c record_schema.c reschedule.c rollout.c roster.c
  slot.c tend.c)
target_link_libraries(jobfs_core PUBLIC jobfs_base jobfs_spec PRIVATE PkgConfig::JANSSON m)
