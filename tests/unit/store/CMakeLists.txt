unit_test(store_sqlite SOURCES contract.c disk.c fixture.c sqlite_test.c
          LIBRARIES jobfs_store jobfs_base PkgConfig::SQLITE)
add_subdirectory(etcd)
