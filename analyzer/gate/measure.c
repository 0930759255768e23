#include "analyzer/gate/measure.h"

#include "analyzer/base/error.h"

bool measures_as_trace(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

struct snapshot *measure(const char *path, const struct measuring *how, GError **error)
{
    if (measures_as_trace(path))
        return measure_trace(path, how, error);

    g_autoptr(Input) input = input_open(path, error);
    if (!input)
        return NULL;
    if (how->client)
        return fail_null(error, "%s: is not a trace, so its requests cannot be simulated", path);
    return measure_saved(input, how->folds, error);
}
