/* The options that choose a model, which `simulate` and `check` share. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/simulate/clients.h"

// clang-format off
#define MODEL_OPTIONS                                                                              \
    {.name = "client", .value = "NAME", .choices = CLIENT_CHOICES,                                 \
     .help = "A client with its default settings"},                                                \
    {.name = "cache", .value = "NAME",                                                             \
     .choices = "none|all|readahead|first|blockcache|block|mmap|bytes|ideal",                      \
     .help = "One of fsspec's caches, or an ideal client that knows all reads in advance"},        \
    {.name = "block", .value = "SIZE", .type = OPTION_SIZE,                                        \
     .help = "The block size (default: the client's, or 5MiB)"},                                   \
    {.name = "max-blocks", .value = "N", .type = OPTION_COUNT,                                     \
     .help = "How many blocks blockcache (default: 32) or ros3-2.2 (8) keeps"},                    \
    {.name = "fsspec", .value = "VERSION", .choices = "2026.9|2022.11",                            \
     .help = "Whose rules the caches follow (default: 2026.9)"},                                   \
    {.name = "gap", .value = "SIZE", .type = OPTION_SIZE,                                          \
     .help = "The ideal client merges ranges up to this far apart (default: 0)"},                  \
    {.name = "page-buffer", .value = "SIZE", .type = OPTION_SIZE,                                  \
     .help = "Put libhdf5's page buffer above the cache, for paged files"},                        \
    {.name = "page-size", .value = "SIZE", .type = OPTION_SIZE,                                    \
     .help = "Take files to have pages of this size (default: each file's own)"}
// clang-format on

bool model_options_given(const struct arguments *arguments);

/* With no client and no cache, the model is fsspec-http. */
bool model_from_options(struct model *model, const struct arguments *arguments, GError **error);

/* The options that give this model, spelt the same way for every equal model; and back. */
char *model_to_words(const struct model *model);
bool model_from_words(struct model *model, const char *words, GError **error);
