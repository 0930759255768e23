# Only the headers are used here; see decoder.h.
pkg_check_modules(CAPSTONE REQUIRED capstone>=4)
target_include_directories(readscope_analyzer SYSTEM PUBLIC ${CAPSTONE_INCLUDE_DIRS})
target_link_libraries(readscope_analyzer PUBLIC ${CMAKE_DL_LIBS})
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/decoder.c PROPERTIES
                            COMPILE_DEFINITIONS CAPSTONE_FOLDER="${CAPSTONE_LIBDIR}")
