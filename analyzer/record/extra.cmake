if(NOT READSCOPE_CAN_RECORD)
    list(FILTER analyzer_sources EXCLUDE REGEX "/record/(attach|launch|session)\\.c$")
endif()

# Paths from the program's own folder keep an installed tree relocatable.
file(RELATIVE_PATH library_place ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH helper_place ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/installed.c PROPERTIES COMPILE_DEFINITIONS
    "LIBRARY_PLACE=\"${library_place}\";HELPER_PLACE=\"${helper_place}/readscope\"")

file(GLOB processors RELATIVE ${PROJECT_SOURCE_DIR}/arch ${PROJECT_SOURCE_DIR}/arch/*/arch.cmake)
string(REPLACE "/arch.cmake" "" processors "${processors}")
string(REPLACE "_" "-" processors "${processors}")
list(JOIN processors " or " processors)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/unsupported.c PROPERTIES
                            COMPILE_DEFINITIONS "RECORDING_PROCESSORS=\"${processors}\"")

# Only the headers are used here; see server/server.c.
pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd)
target_include_directories(readscope_analyzer SYSTEM PUBLIC ${MICROHTTPD_INCLUDE_DIRS})
