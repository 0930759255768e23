# Only the headers are used here; see late_library.h.
pkg_check_modules(LIBARCHIVE REQUIRED libarchive)
target_include_directories(readscope_analyzer SYSTEM PRIVATE ${LIBARCHIVE_INCLUDE_DIRS})
