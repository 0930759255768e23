#include "analyzer/cli/command.h"
#include "analyzer/formats/recorded.h"

static int run_save_maps(const struct arguments *arguments, GError **error)
{
    g_autoptr(Trace) trace = trace_open(arguments->operands[0], NULL, error);
    struct saved_maps maps;
    if (!trace || !recorded_layouts_save(trace, format_named("hdf5"), &maps, error))
        return EXIT_BAD_INPUT;
    if (maps.saved == 0 && maps.missed == 0) {
        print_error("%s: no HDF5 file was read", trace->path);
        return EXIT_BREACH;
    }
    print_notice("%s carries the map%s of %u HDF5 file%s", trace->path, plural(maps.saved),
                 maps.saved, plural(maps.saved));
    return maps.missed ? EXIT_BAD_INPUT : EXIT_DONE;
}

const struct command hdf5_save_maps_command = {
    .name = "save-maps",
    .summary = "Make a trace carry the maps of the HDF5 files that it read",
    .usage = "TRACE",
    .description = "The trace can then be reported by object and structure on another machine, or "
                   "after the files have changed. They must still be as they were recorded. "
                   "`record --maps` does this as the recording ends.",
    .examples = CLI_EXAMPLES({"readscope hdf5 save-maps app.trace", "Before sending a trace away"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_save_maps,
};
