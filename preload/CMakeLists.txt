readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(readscope_shim MODULE ${sources})
readscope_injected(readscope_shim)
set_target_properties(readscope_shim PROPERTIES OUTPUT_NAME readscope
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# A loader ends the program if a needed library is missing, as the decoder may be in a container.
# So it is only auxiliary, and its symbols are weak. Another system's loader needs its whole path.
set(loads readscope_loads)
if(ARCH_DECODER_SYMBOLS)
    set(loads ${CMAKE_CURRENT_BINARY_DIR}/libloads_weak.a)
    add_custom_command(OUTPUT ${loads} DEPENDS readscope_loads VERBATIM
                       COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=${ARCH_DECODER_SYMBOLS}
                               $<TARGET_FILE:readscope_loads> ${loads})
    target_sources(readscope_shim PRIVATE ${loads})

    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${ARCH_LIBRARIES} OUTPUT_VARIABLE headers)
    string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" decoder "${headers}")
    get_filename_component(folder ${ARCH_LIBRARIES} DIRECTORY)
    if(NOT READSCOPE_CARRY_LIBRARIES)
        target_link_options(readscope_shim PRIVATE LINKER:--auxiliary=${folder}/${decoder})
    endif()
    target_link_options(readscope_shim PRIVATE LINKER:--auxiliary=${decoder})
endif()
target_compile_definitions(readscope_shim PRIVATE SHIM_LOADS_DECODER=$<BOOL:${ARCH_DECODER_SYMBOLS}>)
target_link_libraries(readscope_shim PRIVATE ${loads} readscope_unwind readscope_common)

# Before glibc 2.34 this brings libdl, in which entry/libc.c looks.
target_link_libraries(readscope_shim PRIVATE -Wl,--push-state,--no-as-needed,-ldl,--pop-state)

# Linked in and hidden: a shared copy would take the place of the program's own.
find_library(HTTP_PARSER_ARCHIVE libhttp_parser.a REQUIRED)
find_library(NGHTTP2_ARCHIVE libnghttp2.a REQUIRED)
target_link_libraries(readscope_shim PRIVATE ${HTTP_PARSER_ARCHIVE} ${NGHTTP2_ARCHIVE})

# initfirst: other libraries' constructors read files too. now: lazy binding would run the loader
# inside a hook.
target_link_options(readscope_shim PRIVATE
    LINKER:-z,initfirst,-z,now,-z,nodelete,-z,defs,--as-needed
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
