#include "analyzer/symbols/binary.h"

/* Those that lie between a program and a read or a load, less their usual suffixes. */
static const char *const LIBC_FUNCTIONS[] = {
    "bcmp",    "bsearch", "copy_file_range", "fgetc",      "fgets",   "fgetwc",  "fgetws",
    "fopen",   "fputs",   "fread",           "fscanf",     "fseek",   "fseeko",  "fwrite",
    "getc",    "getchar", "getdelim",        "getline",    "getw",    "getwc",   "memchr",
    "memcmp",  "memcpy",  "memmem",          "memmove",    "mempcpy", "memrchr", "new_do_write",
    "pread",   "preadv",  "preadv2",         "preadv64v2", "puts",    "pwrite",  "read",
    "readv",   "scanf",   "sendfile",        "splice",     "strchr",  "strcmp",  "strcpy",
    "strlen",  "strncmp", "strncpy",         "strnlen",    "strrchr", "strstr",  "syscall",
    "vfscanf", "write",   "writev",          NULL,
};

static const char *const LIBC_PREFIXES[] = {"__", "_IO_", NULL};
static const char *const GO_PREFIXES[] = {
    "runtime.", "runtime/", "syscall.", "internal/", "os.", "golang.org/x/sys/unix.", NULL};

enum linked_runtime linked_runtime_of(const struct binary *binary)
{
    if (symbol_table_defines(binary->functions, "runtime.main"))
        return RUNTIME_GO;
    return symbol_table_defines(binary->functions, "__libc_start_main") ? RUNTIME_LIBC
                                                                        : RUNTIME_NONE;
}

static bool is_libc_function(const char *symbol)
{
    static const char *const suffixes[] = {"", "64", "_unlocked", NULL};
    for (const char *const *name = LIBC_FUNCTIONS; *name; name++)
        if (g_str_has_prefix(symbol, *name) && g_strv_contains(suffixes, symbol + strlen(*name)))
            return true;
    return has_any_prefix(symbol, LIBC_PREFIXES);
}

bool runtime_has_function(enum linked_runtime runtime, const char *symbol)
{
    return runtime == RUNTIME_GO ? has_any_prefix(symbol, GO_PREFIXES)
                                 : runtime == RUNTIME_LIBC && is_libc_function(symbol);
}
