/* Finds where a program or library reads, maps or enters HDF5, without running it. */
#pragma once

#include "analyzer/inventory/meaning.h"
#include "analyzer/symbols/binary.h"

enum use_route {
    ROUTE_CALL,
    ROUTE_POINTER,     /* the function's address is taken, in code or in a table */
    ROUTE_INSTRUCTION, /* a raw system call */
};

struct use {
    uint64_t address;
    uint64_t owner;       /* the start of the function or table that it is in */
    const char *function; /* that one's name, or NULL; interned like `callee` */
    const char *callee;
    enum use_kind kind; /* USE_NONE only for a raw system call that reads nothing */
    enum use_route route;
};

typedef struct scan {
    struct binary *binary;
    const char *architecture;
    GArray *uses; /* by address */
} Scan;

struct scan *scan_file(const char *path, GError **error);
void program_scan_free(struct scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, program_scan_free)
