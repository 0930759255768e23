#include "analyzer/symbols/binary.h"

struct binary *binary_new(struct elf_file *file)
{
    struct binary *binary = on_heap((struct binary){
        .file = file, .debug_file = debug_file_of(file), .functions = array_of(struct symbol)});
    symbol_table_add_file(binary->functions, file, STT_FUNC);
    if (binary->debug_file)
        symbol_table_add_file(binary->functions, binary->debug_file, STT_FUNC);
    symbol_table_seal(binary->functions);
    return binary;
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    debug_info_free(binary->debug_info);
    g_array_unref(binary->functions);
    elf_file_free(binary->debug_file);
    elf_file_free(binary->file);
    g_free(binary);
}

static struct debug_info *debug_info_of(struct binary *binary)
{
    if (!binary->debug_info_sought) {
        binary->debug_info_sought = true;
        binary->debug_info = debug_info_open(binary->file);
        if (!binary->debug_info && binary->debug_file)
            binary->debug_info = debug_info_open(binary->debug_file);
    }
    return binary->debug_info;
}

/* DWARF has only the bare name of a C++ function with internal linkage, and only the inner name
 * of a function with aliases, such as _IO_fread. */
static bool says_more(const char *symbol, const char *debug_name)
{
    if (g_str_has_prefix(symbol, "_Z"))
        return !strpbrk(debug_name, "(:");
    return strspn(symbol, "_") < strspn(debug_name, "_");
}

GArray *binary_frames(struct binary *binary, uint64_t address)
{
    GArray *frames = g_array_new(FALSE, TRUE, sizeof(struct source_frame));
    if (debug_info_of(binary))
        debug_info_frames(binary->debug_info, address, frames);
    g_array_set_size(frames, MAX(frames->len, 1));

    struct source_frame *outermost = &g_array_index(frames, struct source_frame, frames->len - 1);
    const struct symbol *symbol = symbol_table_at(binary->functions, address);
    if (symbol && (!outermost->function || says_more(symbol->name, outermost->function)))
        outermost->function = symbol_display_name(symbol->name);
    return frames;
}

static bool is_libc_wrapper(const struct source_frame *frame)
{
    const char *headers = frame->file ? strstr(frame->file, "/include/") : NULL;
    return headers && strstr(headers, "/bits/") && !strstr(headers, "/c++/");
}

guint source_frames_first_own(const GArray *frames)
{
    guint first = 0;
    while (first + 1 < frames->len &&
           is_libc_wrapper(&g_array_index(frames, struct source_frame, first)))
        first++;
    return first;
}
