#include "analyzer/inventory/decoder.h"

#include "common/elf/elf.h"

/* Stripping leaves the unwind tables, whose index lists every function. */
static void add_unwind_starts(GArray *starts, const struct elf_file *file)
{
    GElf_Phdr segment;
    struct frame_index index;
    struct frame_index_entry entry;
    size_t size;
    const uint8_t *bytes = elf_file_segment(file, PT_GNU_EH_FRAME, &segment)
                               ? elf_file_bytes(file, segment.p_vaddr, &size)
                               : NULL;
    if (!bytes || size < sizeof index)
        return;
    memcpy(&index, bytes, sizeof index);
    if (index.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    for (size_t i = 0; i < MIN(index.count, (size - sizeof index) / sizeof entry); i++) {
        memcpy(&entry, bytes + sizeof index + i * sizeof entry, sizeof entry);
        array_add(starts, (uint64_t)(segment.p_vaddr + entry.function));
    }
}

GArray *function_starts_of(const struct binary *binary)
{
    GArray *starts = array_of(uint64_t);
    FOR_EACH(struct symbol, symbol, binary->functions)
        g_array_append_val(starts, symbol->start);
    add_unwind_starts(starts, binary->file);
    g_array_sort(starts, compare_by_start);
    return starts;
}

static void add_range(GArray *ranges, const struct elf_file *file, struct code_piece range)
{
    size_t present;
    range.bytes = elf_file_bytes(file, range.start, &present);
    if (!range.bytes)
        return;
    range.size = MIN(MIN(range.size, present), UINT64_MAX - range.start);
    g_array_append_val(ranges, range);
}

/* The executable sections, or failing those the executable segments, by address. */
static GArray *code_ranges(const struct elf_file *file)
{
    GArray *ranges = array_of(struct code_piece);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header));)
        if (header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR) {
            bool is_stubs = g_str_has_prefix(elf_file_section_name(file, &header), ".plt");
            add_range(ranges, file,
                      (struct code_piece){header.sh_addr, header.sh_size, NULL, is_stubs});
        }
    GElf_Phdr segment;
    bool has_sections = ranges->len;
    for (int i = 0; !has_sections && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            add_range(ranges, file,
                      (struct code_piece){segment.p_vaddr, segment.p_filesz, NULL, false});
    g_array_sort(ranges, compare_by_start);
    return ranges;
}

GArray *code_pieces_of(const struct binary *binary)
{
    g_autoptr(GArray) ranges = code_ranges(binary->file);
    g_autoptr(GArray) starts = function_starts_of(binary);
    GArray *pieces = array_of(struct code_piece);
    uint64_t room = binary->file->size; /* ranges that overlap are not scanned without end */
    for (guint i = 0, next = 0; i < ranges->len; i++) {
        struct code_piece rest = g_array_index(ranges, struct code_piece, i);
        rest.size = MIN(rest.size, room);
        room -= rest.size;
        for (; !rest.is_stubs && next < starts->len; next++) {
            uint64_t start = g_array_index(starts, uint64_t, next);
            if (start >= rest.start + rest.size)
                break;
            if (start <= rest.start)
                continue;
            struct code_piece piece = {rest.start, start - rest.start, rest.bytes, false};
            g_array_append_val(pieces, piece);
            rest =
                (struct code_piece){start, rest.size - piece.size, rest.bytes + piece.size, false};
        }
        g_array_insert_val(pieces, rest.is_stubs ? 0 : pieces->len, rest);
    }
    return pieces;
}

static void add_slots(GArray *slots, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    if (!relocations || !symbols || !gelf_getshdr(table, &table_header))
        return;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        if (!GELF_R_SYM(relocation.r_info) ||
            !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        uint32_t type = GELF_R_TYPE(relocation.r_info);
        struct symbol_slot slot = {relocation.r_offset,
                                   elf_strptr(elf, table_header.sh_link, symbol.st_name),
                                   type == R_X86_64_64 || type == R_AARCH64_ABS64};
        if (slot.symbol)
            g_array_append_val(slots, slot);
    }
}

GArray *symbol_slots_of(const struct elf_file *file)
{
    GArray *slots = array_of(struct symbol_slot);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header));)
        if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC &&
            slots->len < file->size / sizeof(GElf_Rela))
            add_slots(slots, file->elf, section, &header);
    return slots;
}
