# Only the headers are used here; see remote/curl.h.
pkg_check_modules(CURL REQUIRED libcurl>=7.66)
target_include_directories(readscope_analyzer SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
