#include "analyzer/record/record.h"

char *installed_file_find(const char *name, GError **error)
{
    static const char *const PLACES[] = {".", LIBRARY_PLACE, HELPER_PLACE};
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self);
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++) {
        g_autofree char *path = g_build_filename(folder, PLACES[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    return fail_null(error, "%s: not found in %s, nor in %s or %s from there", name, folder,
                     LIBRARY_PLACE, HELPER_PLACE);
}
