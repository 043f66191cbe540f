add_library(etcd_rig STATIC members.c owners.c relay.c)
target_link_libraries(etcd_rig PUBLIC jobfs_store jobfs_base PkgConfig::CMOCKA)

unit_test(store_etcd_contract SOURCES contract_test.c ../contract.c ../fixture.c LIBRARIES etcd_rig)
# Apart, because they mostly wait, and so can do it side by side.
foreach(topic sharing lease retry history replica failover quota access)
  unit_test(store_etcd_${topic} SOURCES ${topic}_test.c LIBRARIES etcd_rig)
endforeach()
