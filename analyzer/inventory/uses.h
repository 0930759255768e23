/* Finds where a program or library reads, maps or enters a format's library, without running it. */
#pragma once

#include "analyzer/symbols/binary.h"

enum use_kind {
    USE_READ,
    USE_MAP,
    USE_LIBRARY,
    USE_UNKNOWN, /* a system call whose number is decided as the program runs */
    USE_NONE,
};

const char *use_kind_name(enum use_kind kind);
enum use_kind kind_of_function(const char *symbol);

/* `machine` is EM_X86_64 or EM_AARCH64. Sets *name, except for USE_NONE. */
enum use_kind kind_of_system_call(unsigned machine, uint64_t number, const char **name);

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

typedef struct program_uses {
    struct binary *binary;
    const char *architecture;
    GArray *uses; /* by address */
} ProgramUses;

struct program_uses *program_uses_find(const char *path, GError **error);
void program_uses_free(struct program_uses *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgramUses, program_uses_free)
