pkg_check_modules(ANALYZER_DEPS REQUIRED IMPORTED_TARGET glib-2.0>=2.68 libelf libdw
                  jansson zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

# Each commands/NAME.c, here or in a format's folder, defines NAME_command; the list is made so.
file(GLOB command_lines CONFIGURE_DEPENDS commands/*.c formats/*/commands/*.c)
list(TRANSFORM command_lines REPLACE ".*/(.*)\\.c$" "COMMAND(\\1)\n")
list(SORT command_lines)
list(JOIN command_lines "" command_lines)
file(CONFIGURE OUTPUT generated/command_list.inc CONTENT "${command_lines}")
set_source_files_properties(program.c PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(readscope_analyzer STATIC)
target_link_libraries(readscope_analyzer PUBLIC $<TARGET_NAME_IF_EXISTS:readscope_ptrace>
                      readscope_common PkgConfig::ANALYZER_DEPS ${IBERTY_LIBRARY} ${CSV_LIBRARY} m
                      -pthread)
target_compile_definitions(readscope_analyzer PUBLIC READSCOPE_VERSION="${PROJECT_VERSION}")

if(READSCOPE_SANITIZE OR READSCOPE_FUZZ)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    if(READSCOPE_FUZZ)
        list(APPEND sanitizers -fsanitize=fuzzer-no-link)
    endif()
    target_compile_options(readscope_analyzer PUBLIC ${sanitizers})
    target_link_options(readscope_analyzer PUBLIC ${sanitizers})
endif()

add_executable(readscope main.c)
target_link_libraries(readscope PRIVATE readscope_analyzer)

# A folder's extra.cmake may add targets and libraries, and take files out of analyzer_sources.
readscope_sources(analyzer_sources ${CMAKE_CURRENT_SOURCE_DIR})
list(REMOVE_ITEM analyzer_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
file(GLOB extras CONFIGURE_DEPENDS */extra.cmake formats/*/extra.cmake)
foreach(extra ${extras})
    include(${extra})
endforeach()
target_sources(readscope_analyzer PRIVATE ${analyzer_sources})
