#include "analyzer/inventory/inventory.h"

#include "analyzer/inventory/uses.h"
#include "analyzer/symbols/program.h"
#include "common/files.h"

struct use_counts {
    uint64_t kinds[USE_NONE + 1];
    uint64_t raw;
    uint64_t raw_reading; /* those that read or map, or may */
};

static struct use_counts count_uses(const struct use *uses, size_t count)
{
    struct use_counts counts = {0};
    FOR_EACH_IN(use, uses, count) {
        counts.kinds[use->kind]++;
        counts.raw += use->route == ROUTE_INSTRUCTION;
        counts.raw_reading += use->route == ROUTE_INSTRUCTION && use->kind != USE_NONE;
    }
    return counts;
}

static struct source_frame source_of(struct binary *binary, uint64_t address)
{
    g_autoptr(GArray) frames = binary_frames(binary, address);
    return g_array_index(frames, struct source_frame, source_frames_first_own(frames));
}

static char *source_text(struct source_frame source)
{
    if (!source.file)
        return g_strdup("");
    g_autofree char *name = g_path_get_basename(source.file);
    return source.line ? g_strdup_printf("%s:%u", name, source.line) : g_steal_pointer(&name);
}

static char *owner_name(const struct use *use)
{
    return use->function ? g_strdup(use->function) : g_strdup_printf("0x%" PRIx64, use->owner);
}

static char *list_callees(const struct use *uses, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *list = g_string_new(NULL);
    FOR_EACH_IN(use, uses, count)
        if (g_hash_table_add(seen, (void *)use->callee))
            g_string_append_printf(list, "%s%s%s", list->len ? ", " : "",
                                   use->route == ROUTE_POINTER ? "&" : "", use->callee);
    return g_string_free(list, FALSE);
}

#define COUNT_CELLS(counts)                                                                        \
    cell_count((counts).kinds[USE_READ]), cell_count((counts).kinds[USE_MAP]),                     \
        cell_count((counts).kinds[USE_LIBRARY]), cell_count((counts).raw)

static struct table *add_functions(struct document *document, const struct program_uses *found)
{
    struct table *table = document_add_table(document, "rows", "Functions");
    table_add_columns(table, {"name", "function", 0}, {"reads", "reads", COLUMN_HIDE_IF_EMPTY},
                      {"maps", "maps", COLUMN_HIDE_IF_EMPTY},
                      {"hdf5_calls", "HDF5", COLUMN_HIDE_IF_EMPTY},
                      {"raw_syscalls", "raw", COLUMN_HIDE_IF_EMPTY}, {"calls", "calls", 0},
                      {NULL, "source", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL}, {"file", NULL, 0},
                      {"line", NULL, 0});

    const struct use *uses = (const struct use *)found->uses->data;
    for (size_t first = 0, end = 0; first < found->uses->len; first = end) {
        while (end < found->uses->len && uses[end].owner == uses[first].owner)
            end++;
        struct use_counts counts = count_uses(uses + first, end - first);
        struct source_frame source = source_of(found->binary, uses[first].address);
        g_autofree char *name = owner_name(&uses[first]);
        g_autofree char *callees = list_callees(uses + first, end - first);
        g_autofree char *place = source_text(source);
        table_add_row(table, cell_text(name), COUNT_CELLS(counts), cell_text(callees),
                      cell_text(place), cell_path(source.file),
                      source.line ? cell_id(source.line) : cell_null());
    }
    struct use_counts total = count_uses(uses, found->uses->len);
    table_set_total(table, cell_text("total"), COUNT_CELLS(total));
    return table;
}

/* People see the raw system calls; scripts get every use as well. */
static struct table *add_uses(struct document *document, const struct program_uses *found,
                              bool raw_only)
{
    static const char *const routes[] = {"call", "pointer", "instruction"};
    struct table *table = document_add_table(document, raw_only ? "raw_syscalls" : "sites",
                                             "Raw system-call instructions");
    table->data_only = !raw_only;
    table_add_columns(table, {NULL, "address", 0}, {"function", "function", 0}, {"call", "call", 0},
                      {"kind", "kind", 0}, {NULL, "source", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
                      {"via", NULL, 0}, {"address", NULL, 0}, {"file", NULL, 0}, {"line", NULL, 0});
    FOR_EACH(const struct use, use, found->uses) {
        if (raw_only && use->route != ROUTE_INSTRUCTION)
            continue;
        struct source_frame source = source_of(found->binary, use->address);
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, use->address);
        g_autofree char *name = owner_name(use);
        g_autofree char *place = source_text(source);
        table_add_row(table, cell_text(address), cell_text(name), cell_text(use->callee),
                      cell_text(use_kind_name(use->kind)), cell_text(place),
                      cell_text(routes[use->route]), cell_id(use->address), cell_path(source.file),
                      source.line ? cell_id(source.line) : cell_null());
    }
    return table;
}

static void add_verdict(struct document *document, const struct program_uses *found,
                        const struct program *program)
{
    const struct elf_file *file = found->binary->file;
    /* Having no loader makes a program static, but is usual for a library. */
    bool is_library = program->gap == TRACE_GAP_STATIC_PROGRAM && program->file.is_library;
    bool needs_ptrace = !is_library && program->engine == ENGINE_PTRACE;
    const char *engine = needs_ptrace ? "ptrace" : "preload";
    const char *reason = is_library ? "is a shared library" : program->reason;
    document_add_member(document, "engine", cell_text(engine));
    document_add_member(document, "engine_reason", cell_text(reason));
    document_add_note(document, STYLE_PLAIN, "Engine: %s, because it %s.", engine, reason);

    uint64_t raw = count_uses((const struct use *)found->uses->data, found->uses->len).raw_reading;
    if (raw && !needs_ptrace && !path_is_libc(file->path))
        document_add_note(document, STYLE_WARNING,
                          "It has %s raw system call%s that may read or map a file. Those are "
                          "hooked as it loads; if a report warns that it missed one, record with "
                          "--engine ptrace.",
                          human_count(raw).text, plural(raw));
}

/* What the search could not see, since silence would read as "it does not read". */
static void add_blind_spots(struct document *document, const struct program_uses *found)
{
    const struct elf_file *file = found->binary->file;
    GElf_Phdr segment;
    GElf_Shdr header;
    const char *limit = NULL;
    if (!elf_file_next_section(file, NULL, &header))
        limit = "it has no section headers, so only its raw system calls were found";
    else if (!found->binary->functions->len && !elf_file_segment(file, PT_INTERP, &segment))
        limit = "it has no symbols, so calls to the libc within it were not recognised";
    if (limit)
        print_warning("%s: %s", file->path, limit);
    document_add_member(document, "complete", cell_bool(!limit));
}

bool inventory_of_program(const char *path, size_t top, struct document *document, GError **error)
{
    g_autoptr(Program) program = program_inspect(path);
    g_autoptr(ProgramUses) found = program_uses_find(program->executable, error);
    if (!found)
        return false;
    document_add_member(document, "program", cell_path(program->executable));
    document_add_member(document, "architecture", cell_text(found->architecture));
    document_add_heading(document, "%s (%s)", program->executable, found->architecture);
    if (g_strcmp0(path, program->executable) != 0)
        document_add_note(document, STYLE_PLAIN, "It interprets the script %s.", path);
    add_verdict(document, found, program);
    add_blind_spots(document, found);
    if (!found->uses->len)
        document_add_note(document, STYLE_PLAIN,
                          "Nothing in it reads, maps or enters HDF5; its libraries may.");
    add_functions(document, found)->human_limit = top;
    add_uses(document, found, true)->human_limit = top;
    add_uses(document, found, false);
    return true;
}
