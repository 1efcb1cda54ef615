# What `cmake --install` puts in place, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS vastcdc vastcdc-operator)
install(DIRECTORY crds DESTINATION ${CMAKE_INSTALL_DATADIR}/vastcdc)
install(DIRECTORY deploy/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/vastcdc)
install(FILES README.md README.zh-CN.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# These ask the program for its script, so that a cross build need not run what it has built.
file(WRITE ${CMAKE_BINARY_DIR}/completion/vastcdc [[
eval "$(vastcdc completion bash)"
]])
file(WRITE ${CMAKE_BINARY_DIR}/completion/_vastcdc [[
#compdef vastcdc
eval "$(vastcdc completion zsh)"
_vastcdc "$@"
]])
install(FILES ${CMAKE_BINARY_DIR}/completion/vastcdc
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh reads the first under /usr/local, and only the second under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES ${CMAKE_BINARY_DIR}/completion/_vastcdc
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
# The mode of the packager's umask would otherwise reach /usr.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The VastCDC maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Streams a database's row changes into Kafka")
set(CPACK_PACKAGE_DESCRIPTION
    "Change data capture for VastBase, openGauss and PostgreSQL: the worker,\n\
which also runs alone, and the Kubernetes operator.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# librdkafka loads the module for Kerberos only when it is used, so nothing finds that one.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, libsasl2-modules-gssapi-mit")
# From Debian 13 on, zone names such as PRC have a package of their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata-legacy")
include(CPack)
