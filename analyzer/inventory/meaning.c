/* Which functions and system calls bring in a file's bytes. */
#include "analyzer/formats/format.h"
#include "analyzer/inventory/uses.h"

/* Less glibc's decorations, which plain_name takes off. */
static const char *const READERS[] = {
    "aio_read",   "copy_file_range", "fgetc",   "fgets",        "fgetwc",
    "fgetws",     "fread",           "fscanf",  "fwscanf",      "getc",
    "getchar",    "getdelim",        "getline", "getw",         "getwc",
    "gzfread",    "gzgetc",          "gzgets",  "gzread",       "io_submit",
    "lio_listio", "pread",           "preadv",  "preadv2",      "preadv64v2",
    "read",       "readv",           "scanf",   "sendfile",     "splice",
    "uflow",      "vfscanf",         "vscanf",  "syscall.read", "syscall.pread",
    NULL,
};

static const char *const READER_PREFIXES[] = {
    "io_uring_submit",
    "MPI_File_read",
    "MPI_File_iread",
    "_gfortran_st_read",
    /* std::istream's read, readsome, get, getline and >>, and std::getline */
    "_ZNSi4readE",
    "_ZNSi8readsomeE",
    "_ZNSi3getE",
    "_ZNSi7getlineE",
    "_ZNSirsE",
    "_ZNSi10_M_extractI",
    "_ZSt7getlineI",
    "_ZStrsI",
    NULL,
};

static const char *const MAPPERS[] = {"mmap", "mremap", "syscall.mmap", NULL};

static const struct {
    const char *name;
    enum use_kind kind;
    unsigned x86_64, aarch64;
} SYSTEM_CALLS[] = {
    {"read", USE_READ, 0, 63},       {"pread64", USE_READ, 17, 67},
    {"readv", USE_READ, 19, 65},     {"preadv", USE_READ, 295, 69},
    {"preadv2", USE_READ, 327, 286}, {"sendfile", USE_READ, 40, 71},
    {"splice", USE_READ, 275, 76},   {"copy_file_range", USE_READ, 326, 285},
    {"io_submit", USE_READ, 209, 2}, {"io_uring_enter", USE_READ, 426, 426},
    {"mmap", USE_MAP, 9, 222},       {"mremap", USE_MAP, 25, 216},
};

const char *use_kind_name(enum use_kind kind)
{
    static const char *const names[] = {"read", "map", "hdf5", "unknown", "other"};
    return names[kind];
}

/* "__fread_unlocked_chk" is "fread", and "__isoc99_fscanf@GLIBC_2.7" is "fscanf". */
static char *plain_name(const char *symbol)
{
    static const char *const prefixes[] = {"__isoc99_", "__isoc23_", "__libc_", "_IO_", "__"};
    static const char *const suffixes[] = {"_chk", "_unlocked", "_nocancel", "64"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(symbol, prefixes[i]))
            symbol += strlen(prefixes[i]);
    char *name = g_strndup(symbol, strcspn(symbol, "@"));
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    return name;
}

enum use_kind kind_of_function(const char *symbol)
{
    if (format_is_entered_by(symbol))
        return USE_LIBRARY;
    if (has_any_prefix(symbol, READER_PREFIXES))
        return USE_READ;
    g_autofree char *name = plain_name(symbol);
    return g_strv_contains(READERS, name)   ? USE_READ
           : g_strv_contains(MAPPERS, name) ? USE_MAP
           : !strcmp(name, "syscall")       ? USE_UNKNOWN
                                            : USE_NONE;
}

enum use_kind kind_of_system_call(unsigned machine, uint64_t number, const char **name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SYSTEM_CALLS); i++)
        if (number == (machine == EM_X86_64 ? SYSTEM_CALLS[i].x86_64 : SYSTEM_CALLS[i].aarch64)) {
            *name = SYSTEM_CALLS[i].name;
            return SYSTEM_CALLS[i].kind;
        }
    return USE_NONE;
}
