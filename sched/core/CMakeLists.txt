add_library(jobfs_core STATIC
  agenda.c apply.c brief.c census.c changes.c command.c control.c control_run.c dependency.c
  feasible.c health.c health_problems.c health_text.c hindrance.c journal.c launcher_health.c
  membership.c model.c observe.c ports.c preview.c principal.c query.c reconcile.c record_clone.c
  record_decode.c record_encode.c record_equal.c record_schema.c remarks.c reschedule.c restore.c
  rollout.c roster.c run_edit.c runs.c service_index.c services.c slot.c tally.c trouble.c
  verdict.c
  apply/allocs.c apply/dependents.c apply/jobs.c apply/members.c apply/nodes.c apply/run_index.c
  apply/runs.c
  commands/count.c commands/cycle.c commands/edit.c commands/job.c commands/node.c
  commands/refusal.c commands/rights.c commands/run.c commands/secret.c commands/spec.c
  commands/verb.c
  plan/collect.c plan/converge.c plan/fill.c plan/judge.c plan/judge_batch.c plan/launch.c
  plan/migrate.c plan/place.c plan/planner.c plan/preempt.c plan/refresh.c plan/roll.c plan/run.c
  plan/tend.c plan/tournament.c plan/trim.c)
target_link_libraries(jobfs_core PUBLIC jobfs_base jobfs_calendar jobfs_spec PRIVATE PkgConfig::JANSSON m)
