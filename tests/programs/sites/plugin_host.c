/* Loads, uses and unloads each library in turn, so that they take the same addresses. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stddef.h>

int main(int count, char **arguments)
{
    int fd = open(arguments[1], O_RDONLY);
    for (int i = 2; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        if (!library)
            return 1;
        long (*plugin_read)(int, size_t) = dlsym(library, "plugin_read");
        plugin_read(fd, i);
        dlclose(library);
    }
    return 0;
}
