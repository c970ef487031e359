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
