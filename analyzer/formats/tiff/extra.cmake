# Only the headers are used here; see late_library.h.
pkg_check_modules(LIBTIFF REQUIRED libtiff-4>=4.5)
target_include_directories(readscope_analyzer SYSTEM PRIVATE ${LIBTIFF_INCLUDE_DIRS})
