pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# One Criterion program for each folder of tests/unit.
file(GLOB suites LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit CONFIGURE_DEPENDS
     unit/*)
if(NOT READSCOPE_CAN_RECORD)
    list(REMOVE_ITEM suites guards)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(REMOVE_ITEM suites decode)
endif()
add_custom_target(unit_tests)
foreach(suite ${suites})
    readscope_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/unit/${suite})
    add_executable(unit_${suite} ${sources})
    target_compile_definitions(unit_${suite} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(unit_${suite} PRIVATE PkgConfig::CRITERION readscope_common
                          readscope_analyzer
                          $<TARGET_NAME_IF_EXISTS:readscope_loads> m)
    set_target_properties(unit_${suite} PROPERTIES OUTPUT_NAME ${suite}
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)
    add_dependencies(unit_tests unit_${suite})
    add_test(NAME ${suite} COMMAND unit_${suite})
endforeach()

# Without libFuzzer, each target replays its corpus as a test.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/targets/*.c)
if(NOT READSCOPE_CAN_RECORD)
    list(FILTER fuzz_sources EXCLUDE REGEX "/http\\.c$")
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(FILTER fuzz_sources EXCLUDE REGEX "/instruction\\.c$")
endif()
foreach(source ${fuzz_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE readscope_analyzer)
    set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fuzz)
    add_dependencies(unit_tests fuzz_${name})
    if(READSCOPE_FUZZ)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${name} PRIVATE fuzz/replay.c)
        add_test(NAME corpus_${name}
                 COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus/${name})
    endif()
endforeach()

if(READSCOPE_CAN_RECORD)
    file(GLOB decoders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/preload/http/decode/*.c)
    list(FILTER decoders EXCLUDE REGEX "/heap\\.c$")
    target_sources(fuzz_http PRIVATE ${decoders})
    target_link_libraries(fuzz_http PRIVATE ${HTTP_PARSER_ARCHIVE} ${NGHTTP2_ARCHIVE})

    enable_language(CXX)
    execute_process(COMMAND getconf PAGESIZE OUTPUT_VARIABLE page OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(READSCOPE_TEST_PAGE_SIZE ${page} CACHE STRING "That of the machine that will run the tests")
    file(GLOB_RECURSE programs cases/*.c* programs/*.c)
    set_source_files_properties(${programs} PROPERTIES
                                COMPILE_DEFINITIONS TEST_PAGE_SIZE=${READSCOPE_TEST_PAGE_SIZE})
    readscope_programs(case ${CMAKE_CURRENT_SOURCE_DIR}/cases)
    readscope_programs(program ${CMAKE_CURRENT_SOURCE_DIR}/programs)

    # The tests build these themselves, in many ways. This target only tells the linter how.
    pkg_check_modules(TEST_HDF5 IMPORTED_TARGET hdf5)
    file(GLOB site_sources CONFIGURE_DEPENDS programs/sites/*)
    add_library(site_programs OBJECT EXCLUDE_FROM_ALL ${site_sources})
    target_link_libraries(site_programs PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::TEST_HDF5>)
endif()
