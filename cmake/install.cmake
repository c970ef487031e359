# The program, its name as a kubectl plugin, and the manual page and completions that it prints.
install(TARGETS holdfast)
file(CREATE_LINK holdfast ${PROJECT_BINARY_DIR}/kubectl-holdfast SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-holdfast TYPE BIN)

function(holdfast_install_output folder name arguments)
  set(output ${PROJECT_BINARY_DIR}/generated/${name})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:holdfast>\" ${arguments}
                                OUTPUT_FILE \"${output}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  holdfast_install_output(man/man1 holdfast.1 manual)
  holdfast_install_output(bash-completion/completions holdfast "completion bash")
  holdfast_install_output(zsh/site-functions _holdfast "completion zsh")
  holdfast_install_output(fish/vendor_completions.d holdfast.fish "completion fish")
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/holdfast RENAME copyright)

# The .deb of scripts/release.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Holdfast maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Keeps what Kubernetes operators manage true to its owner")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "An admission webhook, a controller and an auditor that find and prevent\ndrift between custom resources and their workloads and roles.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
