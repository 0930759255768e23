#include "analyzer/formats/hdf5/commands/subcommands/reading_options.h"

static const int DEFAULT_SECONDS = 600;

struct reading_setup option_reading(const struct arguments *arguments)
{
    return (struct reading_setup){.library = option_text(arguments, "libhdf5", ""),
                                  .seconds = option_real(arguments, "timeout", DEFAULT_SECONDS)};
}

bool option_thresholds(const struct arguments *arguments, struct thresholds *limits, GError **error)
{
    *limits = DEFAULT_JUDGE_SETTINGS.thresholds;
    /* A bound that is given moves the other's default out of its way. */
    limits->max_chunk = option_integer(
        arguments, "max-chunk", MAX(limits->max_chunk, option_integer(arguments, "min-chunk", 0)));
    limits->min_chunk =
        option_integer(arguments, "min-chunk", MIN(limits->min_chunk, limits->max_chunk / 2));
    limits->max_regions = option_integer(arguments, "max-regions", limits->max_regions);
    limits->max_heaps = option_integer(arguments, "max-heaps", limits->max_heaps);
    limits->max_page = option_integer(arguments, "max-page", limits->max_page);
    return limits->min_chunk <= limits->max_chunk ||
           fail_usage(error, "--min-chunk is larger than --max-chunk");
}
