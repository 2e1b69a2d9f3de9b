include(GNUInstallDirs)

# Libraries from modules or a private prefix are then found without LD_LIBRARY_PATH.
set_target_properties(bluff PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS bluff)
install(DIRECTORY sweeps slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/bluff)
install(DIRECTORY analysis DESTINATION ${CMAKE_INSTALL_DATADIR}/bluff
        REGEX "/(__pycache__|build|\\.[^/]*|[^/]*\\.egg-info)$" EXCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES questions/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/questions)
install(FILES scripts/completion.bash RENAME bluff
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "execute_process(COMMAND bash [[${PROJECT_SOURCE_DIR}/scripts/man.sh]]
                                      [[$<TARGET_FILE:bluff>]]
                              OUTPUT_FILE [[${PROJECT_BINARY_DIR}/bluff.1]]
                              COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/bluff.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The bluff authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "measures how often language models bluff")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs sweeps of models, questions and confidence thresholds over MPI ranks,\nand reduces the replies to tables for papers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, openmpi-bin, python3-jinja2")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-matplotlib)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS slurm-client)
include(CPack)
