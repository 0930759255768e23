pkg_check_modules(PTRACE_DEPS REQUIRED IMPORTED_TARGET glib-2.0 libelf)

readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
if(EXISTS ${READSCOPE_ARCH}/runtime)
    add_subdirectory(../runtime ${PROJECT_BINARY_DIR}/tracer/runtime)
    list(FILTER sources EXCLUDE REGEX "/stays/none\\.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/stays/")
    list(APPEND sources stays/none.c)
endif()
add_library(readscope_ptrace STATIC ${sources})
if(TARGET readscope_runtime)
    set(runtime ${PROJECT_BINARY_DIR}/tracer/runtime/libreadscope_runtime.so)
    set_source_files_properties(stays/embedded.S PROPERTIES OBJECT_DEPENDS ${runtime}
                                COMPILE_DEFINITIONS "RUNTIME_LIBRARY=\"${runtime}\"")
    add_dependencies(readscope_ptrace readscope_runtime)
endif()
target_link_libraries(readscope_ptrace PUBLIC readscope_loads readscope_unwind readscope_common
                      PkgConfig::PTRACE_DEPS)
