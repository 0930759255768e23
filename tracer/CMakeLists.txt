# An archive, from which each engine takes what it needs.
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/loads ${READSCOPE_ARCH}
                  ${PROJECT_SOURCE_DIR}/arch/shared)
add_library(readscope_loads STATIC ${sources})
readscope_injected(readscope_loads)
target_link_libraries(readscope_loads PUBLIC readscope_common ${ARCH_LIBRARIES})

# Only libunwind's header is needed to build: the library is loaded when it is wanted.
find_path(LIBUNWIND_INCLUDE_DIR libunwind.h REQUIRED)
readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/unwind)
add_library(readscope_unwind STATIC ${sources})
readscope_injected(readscope_unwind)
target_link_libraries(readscope_unwind PUBLIC readscope_common ${CMAKE_DL_LIBS})

add_subdirectory(ptrace)
