# The tracer carries this library inside itself, and is its only loader.
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(readscope_runtime MODULE ${sources} ${PROJECT_SOURCE_DIR}/preload/strings.c)
readscope_injected(readscope_runtime)
set_target_properties(readscope_runtime PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(readscope_runtime PRIVATE readscope_loads readscope_unwind readscope_common)
target_link_options(readscope_runtime PRIVATE -nostdlib
    LINKER:-e,runtime_exports,-z,defs,--as-needed,--gc-sections,-Bsymbolic,--strip-debug)
