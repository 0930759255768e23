/* The options with which `record` and `run` record HTTP requests. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/record/record.h"

// clang-format off
#define HTTP_OPTIONS                                                                               \
    {.name = "http", .help = "Record the HTTP and HTTPS requests that the program makes"},         \
    {.name = "local", .value = "URL_PREFIX=DIR", .repeats = true,                                  \
     .help = "DIR has copies of the files under this URL, which name what was fetched"},           \
    {.name = "serve", .value = "DIR", .type = OPTION_PATH,                                         \
     .help = "Serve this folder on loopback, as $READSCOPE_URL, and record its requests"},         \
    {.name = "latency", .value = "TIME", .type = OPTION_DURATION,                                  \
     .help = "The server waits this long before each reply (default: 0)"},                         \
    {.name = "bandwidth", .value = "SIZE", .type = OPTION_RATE,                                    \
     .help = "The server sends this many bytes a second in all (default: no limit)"}
// clang-format on

/* Fills `http`, `server` and `local_copies`, which then owns the server's folder. */
bool http_options_read(const struct arguments *arguments, struct record_options *options,
                       GError **error);
