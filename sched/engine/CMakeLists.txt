add_library(jobfs_engine STATIC
  clock_watch.c cluster.c engine.c feed.c flight.c id_lookup.c id_patience.c id_table.c
  identity.c meters.c naming.c owners.c pump.c scout.c state_dir.c submission.c
  user_answers.c)
target_link_libraries(jobfs_engine PUBLIC jobfs_core jobfs_node PkgConfig::UV
                      PRIVATE jobfs_store Threads::Threads)
