pkg_check_modules(PTRACE_DEPS REQUIRED IMPORTED_TARGET glib-2.0 libelf)

readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(readscope_ptrace STATIC ${sources})
target_link_libraries(readscope_ptrace PUBLIC readscope_loads readscope_unwind readscope_common
                      PkgConfig::PTRACE_DEPS)
