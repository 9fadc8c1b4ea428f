# What `cmake --install` puts under the prefix, and the Debian package that CPack makes of it.
include(GNUInstallDirs)

install(TARGETS pixelmill)
install(TARGETS pixelmill-compiler DESTINATION ${CMAKE_INSTALL_LIBEXECDIR})
install(FILES systemd/pixelmill.service systemd/pixelmill-drivers.service DESTINATION lib/systemd/system)
install(PROGRAMS systemd/pixelmill-load-drivers TYPE SBIN)
install(FILES systemd/pixelmill.sysusers DESTINATION lib/sysusers.d RENAME pixelmill.conf)
install(FILES systemd/pixelmill.tmpfiles DESTINATION lib/tmpfiles.d RENAME pixelmill.conf)
install(FILES packaging/pixelmill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
    RENAME pixelmill)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY config/nomad DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
install(FILES config/pixelmill.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
# Some systems leave documentation out, and the package makes the first config from this copy.
install(FILES config/pixelmill.toml DESTINATION ${CMAKE_INSTALL_DATADIR}/pixelmill)
install(DIRECTORY kernels TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Pixelmill authors <root@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Filters video files and live cameras on a GPU or the CPU, with built-in filters,
mpv shaders or your own OpenCL kernels. It includes a systemd service, which is not enabled.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Not `opencl-icd`, which a GPU's driver satisfies on a machine without that GPU.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd, fonts-dejavu-core, systemd | systemd-sysusers, systemd | systemd-tmpfiles")
get_property(delay_loaded_packages GLOBAL PROPERTY delay_loaded_packages)
list(JOIN delay_loaded_packages ", " delay_loaded_packages)
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${delay_loaded_packages}")
if(CLANG_RESOURCE_DIR MATCHES "/llvm-([0-9]+)/") # The compiler reads Clang's header for OpenCL C.
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-${CMAKE_MATCH_1}-dev")
endif()
# After Debian 12, libheif's encoders are packages of their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libheif-plugin-aomenc | libheif1 (<< 1.16), libheif-plugin-x265 | libheif1 (<< 1.16)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, nvidia-opencl-icd, nvidia-modprobe, intel-opencl-icd, rocm-opencl-icd")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
