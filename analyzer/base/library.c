#include "analyzer/base/library.h"

#include <dlfcn.h>

bool library_load(const char *file, const char *const *names, void *functions, GError **error)
{
    void *library = dlopen(file, RTLD_NOW);
    for (size_t i = 0; library && names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return fail(error, "%s", dlerror());
        memcpy((void **)functions + i, &function, sizeof function);
    }
    return library || fail(error, "%s", dlerror());
}
