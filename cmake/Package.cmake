# Rules for `cmake --install` and the Debian package. Both install the program, the examples and the manual.
include(GNUInstallDirs)
set(data "${CMAKE_INSTALL_DATADIR}/elsim")
file(RELATIVE_PATH data_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/elsim")
target_compile_definitions(elsim_cli PRIVATE ELSIM_DATA_FROM_BIN="${data_from_bin}")

# The data files are laid out as in the repository, so that the manual's relative links work.
install(TARGETS elsim)
install(DIRECTORY scenarios docs DESTINATION "${data}" PATTERN results EXCLUDE)
install(FILES README.md LICENSE DESTINATION "${data}")
install(PROGRAMS scripts/sweep.slurm DESTINATION "${data}/scripts")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "the elsim authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Compares ways of protecting and reshaping a large training job, and what each change costs.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Make the package's folders readable by everyone, whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
