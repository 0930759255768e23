#include "analyzer/inventory/capstone_library.h"

#include "analyzer/base/error.h"

#include <dlfcn.h>

#define CAPSTONE_FILE "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)
#define LOOK_UP(name) (capstone.name = dlsym(library, "cs_" #name))

const struct capstone *capstone_load(GError **error)
{
    static struct capstone capstone;
    static void *library;
    if (library)
        return &capstone;
    library = dlopen(CAPSTONE_FILE, RTLD_NOW);
    if (!library)
        library = dlopen(CAPSTONE_FOLDER "/" CAPSTONE_FILE, RTLD_NOW);
    if (library && LOOK_UP(open) && LOOK_UP(close) && LOOK_UP(option) && LOOK_UP(malloc) &&
        LOOK_UP(free) && LOOK_UP(disasm_iter) && LOOK_UP(insn_group) && LOOK_UP(regs_access))
        return &capstone;
    library = NULL;
    error_set(error, ERROR_INPUT, "%s; install capstone %d to disassemble", dlerror(),
              CS_API_MAJOR);
    return NULL;
}
