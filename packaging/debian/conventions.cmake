# CPack runs this on the staged files, to put them where Debian expects them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/doc/readscope/LICENSE ${share}/doc/readscope/copyright)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
