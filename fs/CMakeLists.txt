add_library(jobfs_fs STATIC
  buffer.c child.c hidden.c scratch.c slips.c snapshot.c table.c unsaved.c users.c
  fuse/afar.c fuse/call.c fuse/complaints.c fuse/draft.c fuse/handle.c fuse/inode.c fuse/interrupt.c
  fuse/linger.c fuse/parsing.c fuse/prune.c fuse/session.c fuse/sharing.c fuse/waiters.c
  fuse/grace/copiers.c fuse/grace/hold.c fuse/grace/leaving.c
  fuse/ops/control.c fuse/ops/create.c fuse/ops/locks.c fuse/ops/lookup.c fuse/ops/open.c
  fuse/ops/remove.c fuse/ops/rename.c fuse/ops/setattr.c fuse/ops/verbs.c fuse/ops/write.c
  fuse/wake/bell.c fuse/wake/census.c fuse/wake/listeners.c fuse/wake/notify.c fuse/wake/polling.c
  fuse/wake/topics.c
  remote/fetch.c remote/peers.c remote/remote.c remote/serving.c
  render/alloc.c render/allocs.c render/cause.c render/cause_checks.c render/deployment.c
  render/job.c render/metrics.c render/node.c render/parts.c render/runs.c render/services.c
  render/summary.c render/version.c
  tree/allocs.c tree/attrs.c tree/deployment.c tree/jobs.c tree/nodes.c tree/removed.c tree/runs.c
  tree/secrets.c tree/services.c tree/slots.c tree/top.c tree/tree.c
  watch/entry.c watch/listing.c watch/marks.c watch/reports.c watch/round.c watch/watch.c)
target_link_libraries(jobfs_fs PUBLIC jobfs_engine jobfs_http PRIVATE PkgConfig::FUSE PkgConfig::JANSSON)

add_subdirectory(watch/helper)
add_dependencies(jobfs_fs jobfs-watch)

add_subdirectory(remote/server)
add_dependencies(jobfs_fs jobfs-logs)

add_subdirectory(cli)
