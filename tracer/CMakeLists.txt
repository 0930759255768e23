find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# An archive: the ptrace engine takes only the decoder from it, and the shim takes the rest too.
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/loads)
add_library(readscope_loads STATIC ${sources})
readscope_injected(readscope_loads)
target_link_libraries(readscope_loads PUBLIC readscope_common ${ZYDIS_LIBRARY})

# Only libunwind's header is needed to build: the library is loaded when it is wanted.
find_path(LIBUNWIND_INCLUDE_DIR libunwind-x86_64.h REQUIRED)
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/unwind)
add_library(readscope_unwind STATIC ${sources})
readscope_injected(readscope_unwind)
target_link_libraries(readscope_unwind PUBLIC readscope_common ${CMAKE_DL_LIBS})

add_subdirectory(ptrace)
