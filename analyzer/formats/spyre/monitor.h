/* Shows metric files once, or again and again. */
#pragma once

#include "analyzer/formats/spyre/types.h"

/* In the order of the choices of --format. The first four are those of enum output_format. */
enum spyre_format {
    SPYRE_AS_TEXT,
    SPYRE_AS_MARKDOWN,
    SPYRE_AS_JSON,
    SPYRE_AS_CSV,
    SPYRE_AS_JSON_LINES,
    SPYRE_AS_PROMETHEUS,
};

struct spyre_view {
    const char *const *paths;
    const struct spyre_types *types;
    enum spyre_format format;
    bool with_sections, measures_host, is_filtered;
};

/* Each returns the exit status. */
int spyre_show(const struct spyre_view *view, GError **error);

/* Until `count` readings were shown, unless that is 0, or until SIGINT or SIGTERM. */
int spyre_watch(const struct spyre_view *view, double interval_seconds, uint64_t count,
                GError **error);
