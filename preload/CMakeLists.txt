readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(readscope_shim MODULE ${sources})
readscope_injected(readscope_shim)
set_target_properties(readscope_shim PROPERTIES OUTPUT_NAME readscope
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(readscope_shim PRIVATE readscope_loads readscope_unwind readscope_common)

# Linked in and hidden: a shared copy would take the place of the program's own.
find_library(HTTP_PARSER_ARCHIVE libhttp_parser.a REQUIRED)
find_library(NGHTTP2_ARCHIVE libnghttp2.a REQUIRED)
target_link_libraries(readscope_shim PRIVATE ${HTTP_PARSER_ARCHIVE} ${NGHTTP2_ARCHIVE})

# initfirst: other libraries' constructors read files too. now: lazy binding would run the loader
# inside a hook.
target_link_options(readscope_shim PRIVATE
    LINKER:-z,initfirst,-z,now,-z,nodelete,-z,defs,--as-needed
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
