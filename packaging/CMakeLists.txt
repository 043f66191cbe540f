install(TARGETS jobfs)
install(TARGETS jobfs-aide jobfs-docker jobfs-logs jobfs-pause jobfs-shim jobfs-tasks jobfs-watch
        DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/jobfs)
install(FILES man/jobfs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/jobfs.hcl.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES man/jobfs.7 DESTINATION ${CMAKE_INSTALL_MANDIR}/man7)
install(FILES jobfs.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME jobfs)
install(FILES ../README.md ../CONTRIBUTING.md jobfs.hcl TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../examples/web.nomad.hcl DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
configure_file(install.cmake.in install.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install.cmake)

# ---- The Debian package ----

install(FILES debian/needrestart.conf DESTINATION /etc/needrestart/conf.d RENAME jobfs.conf
        COMPONENT debian EXCLUDE_FROM_ALL)
install(CODE [[
  file(GLOB pages "$ENV{DESTDIR}/usr/share/man/man*/jobfs*.[157]")
  execute_process(COMMAND gzip -9nf ${pages} COMMAND_ERROR_IS_FATAL ANY)
]] COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} jobfs ALL / ${PROJECT_BINARY_DIR} jobfs debian /)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jobfs maintainers <maintainers@jobfs.example>" CACHE STRING
    "The maintainer of the package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "job scheduler whose interface is a file system")
set(CPACK_PACKAGE_DESCRIPTION "jobfs runs Nomad job files on one host or many. A job is a directory:
write a file to register, scale or pause it, and read one to see how it is.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no linker sees: fusermount3, and the time zones. libcurl, which the daemon loads with dlopen,
# is found since jobfs-aide links it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fuse3, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, docker.io | podman, etcd-server")
foreach(file conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${file})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
