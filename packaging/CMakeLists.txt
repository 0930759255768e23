# Man pages, completion and the command reference come from the commands' own tables.
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/generate)
add_executable(readscope_generate ${sources})
target_link_libraries(readscope_generate PRIVATE readscope_analyzer)
set_target_properties(readscope_generate PROPERTIES OUTPUT_NAME generate
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(READSCOPE_GENERATOR "" CACHE FILEPATH
    "A native build's packaging/generate, for cross-compiling without an emulator")
if(READSCOPE_GENERATOR)
    set(generator ${READSCOPE_GENERATOR})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    set(generator readscope_generate)
else()
    message(FATAL_ERROR "The man pages are made by a program that must run on this machine. "
            "Install qemu-user, set CMAKE_CROSSCOMPILING_EMULATOR, or set READSCOPE_GENERATOR to "
            "packaging/generate in a native build.")
endif()

add_custom_command(OUTPUT generated/commands.md
                   COMMAND ${CMAKE_COMMAND} -E rm -rf generated
                   COMMAND ${CMAKE_COMMAND} -E make_directory generated/man1
                   COMMAND ${generator} ${CMAKE_CURRENT_SOURCE_DIR} generated
                   DEPENDS ${generator} completion.bash completion.zsh VERBATIM)
add_custom_target(manual ALL DEPENDS generated/commands.md)
add_custom_target(update-reference
                  COMMAND ${CMAKE_COMMAND} -E copy generated/commands.md ${PROJECT_SOURCE_DIR}/docs
                  VERBATIM)
add_dependencies(update-reference manual)
