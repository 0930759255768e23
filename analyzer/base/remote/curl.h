/* libcurl and all that it links take three times as long to load as the rest of the program. */
#pragma once

#include "analyzer/base/library.h"

#include <curl/curl.h>

#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_multi_setopt

// clang-format off
#define CURL_FUNCTIONS(X)                                                                          \
    X(curl_, easy_init) X(curl_, easy_setopt) X(curl_, easy_getinfo) X(curl_, easy_cleanup)        \
    X(curl_, easy_strerror) X(curl_, multi_init) X(curl_, multi_add_handle)                        \
    X(curl_, multi_remove_handle) X(curl_, multi_perform) X(curl_, multi_poll)                     \
    X(curl_, multi_info_read)
// clang-format on

struct libcurl {
    CURL_FUNCTIONS(LIBRARY_MEMBER)
};
