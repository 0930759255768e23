#pragma once

/* Tells this filter's stops from those of a filter that the process had before. */
enum {
    FILTER_MARK = 0x5253
};
