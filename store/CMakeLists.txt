add_library(jobfs_store STATIC store.c sqlite_database.c sqlite_file.c sqlite_schema.c
                               sqlite_store.c watermark.c)
target_sources(jobfs_store PRIVATE etcd/answer.c etcd/commits.c etcd/gateway.c etcd/link.c
               etcd/mirror.c etcd/open.c etcd/pieces.c etcd/reader.c etcd/replica.c
               etcd/requests.c etcd/session.c etcd/turn.c etcd/upkeep.c etcd/wire.c)
target_link_libraries(jobfs_store PUBLIC jobfs_base PkgConfig::UV
                      PRIVATE jobfs_http PkgConfig::JANSSON PkgConfig::SQLITE
                              Threads::Threads)
