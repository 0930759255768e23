#include "analyzer/symbols/elf_file.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it, in conflict with glibc */
#include <libiberty/demangle.h>

static const int LONGEST_NAME = 16 << 10;

struct output {
    GString *text;
    jmp_buf too_long;
};

/* Back-references let a short symbol stand for gigabytes. The demanglers hold no memory here. */
static void append(const char *piece, size_t size, void *argument)
{
    struct output *output = argument;
    if (output->text->len + size > LONGEST_NAME)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, size);
}

static bool write_demangled(struct output *output, const char *symbol)
{
    if (setjmp(output->too_long))
        return false;
    /* Rust's older names are valid C++ names too, with a hash at the end. */
    if (rust_demangle_callback(symbol, 0, append, output))
        return true;
    g_string_truncate(output->text, 0);
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, append, output);
}

char *demangle(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(symbol, "_R"))
        return NULL;
    struct output output = {.text = g_string_new(NULL)};
    bool done = write_demangled(&output, symbol);
    /* A copy that the compiler specialised is the same function to the reader. */
    const char *clone = strstr(output.text->str, " [clone ");
    if (clone)
        g_string_truncate(output.text, clone - output.text->str);
    return g_string_free(output.text, !done);
}

/* g_intern_string would do, but leaks its table each time that grows. */
const char *intern_name(const char *name)
{
    static GStringChunk *names;
    if (!names)
        names = g_string_chunk_new(64 << 10);
    return name ? g_string_chunk_insert_const(names, name) : NULL;
}

const char *symbol_display_name(const char *symbol)
{
    g_autofree char *name = demangle(symbol);
    return intern_name(name ? name : symbol);
}
