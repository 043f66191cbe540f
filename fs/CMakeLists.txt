add_library(jobfs_fs STATIC
  buffer.c child.c hidden.c scratch.c slips.c snapshot.c table.c unsaved.c users.c
  fuse/afar.c fuse/bell.c fuse/call.c fuse/census.c fuse/control.c fuse/copiers.c fuse/create.c
  fuse/handle.c fuse/hold.c fuse/inode.c fuse/interrupt.c fuse/leaving.c fuse/linger.c
  fuse/listeners.c fuse/locks.c fuse/lookup.c fuse/notify.c fuse/open.c fuse/parsing.c
  fuse/polling.c fuse/prune.c fuse/remove.c fuse/rename.c fuse/session.c fuse/setattr.c
  fuse/sharing.c fuse/topics.c fuse/verbs.c fuse/waiters.c fuse/write.c
  remote/fetch.c remote/peers.c remote/remote.c remote/serving.c
  render/alloc.c render/allocs.c render/cause.c render/deployment.c render/job.c render/metrics.c
  render/node.c render/parts.c render/runs.c render/services.c render/summary.c render/version.c
  tree/allocs.c tree/attrs.c tree/jobs.c tree/nodes.c tree/runs.c tree/secrets.c tree/services.c
  tree/slots.c tree/top.c tree/tree.c
  watch/entry.c watch/listing.c watch/marks.c watch/reports.c watch/round.c watch/watch.c)
target_link_libraries(jobfs_fs PUBLIC jobfs_engine jobfs_http PRIVATE PkgConfig::FUSE PkgConfig::JANSSON)

add_subdirectory(watch/helper)
add_dependencies(jobfs_fs jobfs-watch)

add_subdirectory(remote/server)
add_dependencies(jobfs_fs jobfs-logs)

add_subdirectory(cli)
