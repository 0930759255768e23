readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(readscope_common STATIC ${sources})
readscope_injected(readscope_common)
