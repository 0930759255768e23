/* libdw's own look-ups need .debug_aranges, which clang omits, and rescan a unit for
 * each address. */
#include "analyzer/symbols/binary.h"

#include "analyzer/base/regular_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum {
    DEEPEST_SCOPE = 128
};

struct code_range {
    uint64_t start, end;
    Dwarf_Die entry;
};

struct debug_info {
    Dwarf *dwarf;
    GArray *units;         /* struct code_range */
    GHashTable *functions; /* a unit's Dwarf_CU -> GArray of struct code_range */
};

static void add_ranges(GArray *ranges, Dwarf_Die *entry)
{
    struct code_range range = {.entry = *entry};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(entry, next, &base, &range.start, &range.end)) > 0;)
        if (range.start > 1 && range.start < range.end) /* linkers put dropped code at 0 or 1 */
            g_array_append_val(ranges, range);
}

static Dwarf_Die *entry_at(GArray *ranges, uint64_t address)
{
    struct code_range *range = last_starting_by(ranges, address);
    return range && address < range->end ? &range->entry : NULL;
}

/* libdw opens the files that DWARF names by itself, and would wait on a pipe. */
static bool is_irregular(const char *path)
{
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    return file.refused_as;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool has_irregular_part(Dwarf_Die *unit)
{
    const char *name = text_attribute(unit, DW_AT_dwo_name);
    name = name ? name : text_attribute(unit, DW_AT_GNU_dwo_name);
    const char *folder = name && *name != '/' ? text_attribute(unit, DW_AT_comp_dir) : NULL;
    g_autofree char *path = name ? g_build_filename(folder ? folder : "", name, NULL) : NULL;
    return path && is_irregular(path);
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    const char *shared_part = NULL;
    const void *id;
    if (!dwarf ||
        (dwelf_dwarf_gnu_debugaltlink(dwarf, &shared_part, &id) > 0 && is_irregular(shared_part))) {
        dwarf_end(dwarf);
        return NULL;
    }
    struct debug_info *info = on_heap((struct debug_info){
        .dwarf = dwarf,
        .units = array_of(struct code_range),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)});
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL);)
        if (entry.addr)
            add_ranges(info->units, &entry);
    g_array_sort(info->units, compare_by_start);
    if (!info->units->len)
        g_clear_pointer(&info, debug_info_free);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    free_all(info->functions, info->units);
    dwarf_end(info->dwarf);
    g_free(info);
}

static void add_functions(GArray *ranges, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    if (depth == DEEPEST_SCOPE || dwarf_child(parent, &child))
        return;
    do {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            add_ranges(ranges, &child);
        add_functions(ranges, &child, depth + 1);
    } while (!dwarf_siblingof(&child, &child));
}

static GArray *functions_of(struct debug_info *info, Dwarf_Die *unit)
{
    GArray *ranges = g_hash_table_lookup(info->functions, unit->cu);
    if (ranges)
        return ranges;
    ranges = array_of(struct code_range);
    uint8_t type = 0;
    Dwarf_Die split = {0};
    if (!has_irregular_part(unit))
        dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    add_functions(ranges, type == DW_UT_skeleton && split.addr ? &split : unit, 0);
    g_array_sort(ranges, compare_by_start);
    g_hash_table_insert(info->functions, unit->cu, ranges);
    return ranges;
}

static bool number_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return !dwarf_formudata(dwarf_attr(entry, name, &attribute), number);
}

static const char *function_name(Dwarf_Die *entry)
{
    const char *symbol = text_attribute(entry, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_attribute(entry, DW_AT_MIPS_linkage_name);
    g_autofree char *name = symbol ? demangle(symbol) : NULL;
    return intern_name(name ? name : text_attribute(entry, DW_AT_name));
}

/* Whole where the compiler's folder is known, and without . and .. in any case. */
static const char *source_path(Dwarf_Die *unit, const char *file)
{
    if (!file)
        return NULL;
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    bool has_folder = folder && g_path_is_absolute(folder);
    if (!has_folder && !g_path_is_absolute(file))
        return intern_name(file);
    g_autofree char *path = g_canonicalize_filename(file, has_folder ? folder : "/");
    return intern_name(path);
}

static struct source_frame place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    struct source_frame frame = {0};
    Dwarf_Die own_unit;
    Dwarf_Files *files;
    Dwarf_Word number;
    if (number_attribute(inlined, DW_AT_call_file, &number) &&
        dwarf_diecu(inlined, &own_unit, NULL, NULL) && !dwarf_getsrcfiles(&own_unit, &files, NULL))
        frame.file = source_path(unit, dwarf_filesrc(files, number, NULL, NULL));
    if (number_attribute(inlined, DW_AT_call_line, &number))
        frame.line = number;
    return frame;
}

/* gcc splits a function in two and may join it again, which shows as a call from its own head. */
static bool is_rejoined_part(Dwarf_Die *inlined, Dwarf_Die *caller)
{
    Dwarf_Word call_line;
    int head_line;
    return number_attribute(inlined, DW_AT_call_line, &call_line) &&
           !dwarf_decl_line(inlined, &head_line) && call_line == (Dwarf_Word)head_line &&
           function_name(inlined) == function_name(caller);
}

/* Fills `chain` with the function and what is inlined into it at `address`; returns how many. */
static int find_inlined(Dwarf_Die *function, uint64_t address, Dwarf_Die *chain)
{
    int count = 0;
    chain[count++] = *function;
    Dwarf_Die scope = *function;
    for (int depth = 1; depth < DEEPEST_SCOPE && !dwarf_child(&scope, &scope); depth++) {
        while (dwarf_haspc(&scope, address) != 1)
            if (dwarf_siblingof(&scope, &scope))
                return count;
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine &&
            !is_rejoined_part(&scope, &chain[count - 1]))
            chain[count++] = scope;
    }
    return count;
}

void debug_info_frames(struct debug_info *info, uint64_t address, GArray *frames)
{
    Dwarf_Die *unit = entry_at(info->units, address);
    if (!unit)
        return;
    struct source_frame frame = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (line && !dwarf_lineno(line, &number)) {
        frame.file = source_path(unit, dwarf_linesrc(line, NULL, NULL));
        frame.line = number;
    }

    Dwarf_Die *function = entry_at(functions_of(info, unit), address);
    Dwarf_Die chain[DEEPEST_SCOPE];
    for (int i = function ? find_inlined(function, address, chain) - 1 : 0; i > 0; i--) {
        frame.function = function_name(&chain[i]);
        g_array_append_val(frames, frame);
        frame = place_of_call(unit, &chain[i]);
    }
    frame.function = function ? function_name(function) : NULL;
    g_array_append_val(frames, frame);
}
