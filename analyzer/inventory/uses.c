#include "analyzer/inventory/uses.h"

#include "analyzer/inventory/decoder.h"

struct target {
    uint64_t address;
    const char *symbol;
    enum use_kind kind;
};

struct finder {
    struct program_uses *found;
    struct decoder *decoder;
    GHashTable *targets; /* by address: functions that matter, their stubs and their GOT slots */
};

static void add_target(struct finder *finder, uint64_t address, const char *symbol)
{
    struct target target = {address, symbol, kind_of_function(symbol)};
    if (target.kind != USE_NONE && address)
        g_hash_table_add(finder->targets, on_heap(target));
}

static void add_use(struct finder *finder, struct use use, const GArray *symbols)
{
    const struct symbol *owner = symbol_table_at(symbols, use.address);
    if (owner) {
        use.owner = owner->start;
        use.function = symbol_display_name(owner->name);
    }
    g_array_append_val(finder->found->uses, use);
}

static void find_targets(struct finder *finder)
{
    const struct binary *binary = finder->found->binary;
    FOR_EACH(const struct symbol, function, binary->functions)
        if (!g_str_has_suffix(function->name, ".cold"))
            add_target(finder, function->start, function->name);

    g_autoptr(GArray) tables = array_of(struct symbol);
    symbol_table_add_file(tables, binary->debug_file ? binary->debug_file : binary->file,
                          STT_OBJECT);
    symbol_table_seal(tables);
    g_autoptr(GArray) slots = symbol_slots_of(binary->file);
    FOR_EACH(const struct symbol_slot, slot, slots) {
        add_target(finder, slot->address, slot->symbol);
        struct use use = {slot->address, slot->address, .kind = kind_of_function(slot->symbol),
                          .route = ROUTE_POINTER};
        if (slot->is_data && use.kind != USE_NONE) {
            use.callee = symbol_display_name(slot->symbol);
            add_use(finder, use, tables);
        }
    }
}

/* A stub is known by the slot that it loads: at once on x86-64, after an adrp on AArch64. */
static void find_stubs(struct finder *finder)
{
    bool has_page_step = finder->decoder->architecture->machine == EM_AARCH64;
    struct effect effect, earlier[2] = {0};
    while (decoder_next(finder->decoder, &effect)) {
        const struct target *slot = g_hash_table_lookup(finder->targets, &effect.target);
        const struct effect *first = has_page_step ? &earlier[0] : &effect;
        const struct effect *before = &earlier[has_page_step];
        if (slot && effect.target != earlier[0].target)
            add_target(finder, (before->is_landing_pad ? before : first)->address, slot->symbol);
        earlier[1] = earlier[0];
        earlier[0] = effect;
    }
}

static void name_system_call(struct use *use, const struct decoder *decoder,
                             const struct effect *effect)
{
    use->kind = USE_UNKNOWN;
    use->callee = "syscall(?)";
    if (!effect->has_number)
        return;
    const char *known;
    use->kind = kind_of_system_call(decoder->architecture->machine, effect->number, &known);
    g_autofree char *name = use->kind == USE_NONE
                                ? g_strdup_printf("syscall(%" PRIu64 ")", effect->number)
                                : g_strdup_printf("syscall(%s)", known);
    use->callee = intern_name(name);
}

static void find_uses(struct finder *finder, const struct code_piece *piece)
{
    for (struct effect effect; decoder_next(finder->decoder, &effect);) {
        const struct target *target =
            effect.target ? g_hash_table_lookup(finder->targets, &effect.target) : NULL;
        struct use use = {effect.address, piece->start, .route = ROUTE_INSTRUCTION};
        if (effect.is_system_call) {
            name_system_call(&use, finder->decoder, &effect);
        } else if (target && target->address != piece->start) {
            use.route = effect.is_transfer ? ROUTE_CALL : ROUTE_POINTER;
            use.kind = target->kind;
            use.callee = symbol_display_name(target->symbol);
            if (use.kind == USE_UNKNOWN && effect.is_transfer)
                name_system_call(&use, finder->decoder, &effect);
            if (use.kind == USE_NONE)
                continue;
        } else {
            continue;
        }
        add_use(finder, use, finder->found->binary->functions);
    }
}

static bool search_code(struct program_uses *found, GError **error)
{
    const struct elf_file *file = found->binary->file;
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
        return fail(error, "%s: an ELF file, but not a linked program or library", file->path);
    g_autoptr(Decoder) decoder = decoder_new(file, error);
    if (!decoder)
        return false;
    if (elf_file_is_cut(file))
        return fail(error, "%s: cut short: its headers describe more than it holds", file->path);
    g_autoptr(GArray) pieces = code_pieces_of(found->binary);
    g_autoptr(GHashTable) targets =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct finder finder = {found, decoder, targets};
    found->architecture = decoder->architecture->name;

    find_targets(&finder);
    progress_start("Disassembling", pieces->len);
    for (guint i = 0; i < pieces->len; i++) {
        progress_update(i);
        const struct code_piece *piece = &g_array_index(pieces, struct code_piece, i);
        decoder_start(decoder, piece->bytes, piece->size, piece->start);
        if (piece->is_stubs)
            find_stubs(&finder);
        else
            find_uses(&finder, piece);
    }
    progress_end();
    g_array_sort(found->uses, compare_by_start);
    return true;
}

struct program_uses *program_uses_find(const char *path, GError **error)
{
    struct elf_file *file = elf_file_open(path, error);
    if (!file)
        return NULL;
    struct program_uses *found =
        on_heap((struct program_uses){.binary = binary_new(file), .uses = array_of(struct use)});
    if (!search_code(found, error))
        g_clear_pointer(&found, program_uses_free);
    return found;
}

void program_uses_free(struct program_uses *found)
{
    g_array_unref(found->uses);
    binary_free(found->binary);
    g_free(found);
}
