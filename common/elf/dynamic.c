#include "common/elf/elf.h"

#include "arch/binaries.h"
#include "arch/page.h"

uintptr_t elf_dynamic_value(const struct elf_image *image, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = elf_image_segment(image, PT_DYNAMIC);
    if (!segment)
        return 0;
    const Elf64_Dyn *entry = (const Elf64_Dyn *)(image->bias + segment->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader adds the bias to these entries where it can write to them, and may not have yet. */
static const void *table_of(const struct elf_image *image, Elf64_Sxword tag)
{
    uintptr_t address = elf_dynamic_value(image, tag);
    struct address_range span = elf_image_span(image);
    if (address && !range_holds(span, address))
        address += image->bias;
    return range_holds(span, address) ? (const void *)address : NULL;
}

/* The range of symbol indices among which `name` is, if it is there at all. */
static struct address_range candidates(const struct elf_image *image, const char *name)
{
    const uint32_t *table = table_of(image, DT_GNU_HASH);
    if (!table) {
        table = table_of(image, DT_HASH);
        return (struct address_range){0, table ? table[1] : 0};
    }
    uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1];
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = table + 4 + 2 * table[2], *chain = buckets + bucket_count;
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0, last = first;
    if (!first || first < first_hashed)
        return (struct address_range){0};
    while (!(chain[last - first_hashed] & 1))
        last++;
    return (struct address_range){first, last + 1};
}

const Elf64_Sym *elf_exported_symbol(const struct elf_image *image, const char *name)
{
    const Elf64_Sym *symbols = table_of(image, DT_SYMTAB);
    const char *names = table_of(image, DT_STRTAB);
    struct address_range range = candidates(image, name);
    for (size_t i = range.start; symbols && names && i < range.end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

uintptr_t elf_exported_function(const struct elf_image *image, const char *name)
{
    const Elf64_Sym *symbol = elf_exported_symbol(image, name);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? image->bias + symbol->st_value
                                                                : 0;
}

static void visit_table(const struct elf_image *image, const Elf64_Rela *table, size_t first,
                        size_t size, elf_import_visitor *visit, void *context)
{
    const Elf64_Sym *symbols = table_of(image, DT_SYMTAB);
    const char *names = table_of(image, DT_STRTAB);
    for (size_t i = first; table && symbols && names && i < size / sizeof *table; i++) {
        uint32_t type = ELF64_R_TYPE(table[i].r_info);
        if (type == RELOCATION_JUMP_SLOT || type == RELOCATION_GLOBAL_DATA)
            visit(context, names + symbols[ELF64_R_SYM(table[i].r_info)].st_name,
                  image->bias + table[i].r_offset, type == RELOCATION_JUMP_SLOT);
    }
}

void elf_for_each_import(const struct elf_image *image, elf_import_visitor *visit, void *context)
{
    visit_table(image, table_of(image, DT_RELA), elf_dynamic_value(image, DT_RELACOUNT),
                elf_dynamic_value(image, DT_RELASZ), visit, context);
    visit_table(image, table_of(image, DT_JMPREL), 0, elf_dynamic_value(image, DT_PLTRELSZ), visit,
                context);
}

bool elf_ends_up_read_only(const struct elf_image *image, uintptr_t slot)
{
    const Elf64_Phdr *segment = elf_image_segment(image, PT_GNU_RELRO);
    if (!segment)
        return false;
    struct address_range range = elf_segment_range(image, segment);
    return range_holds((struct address_range){page_down(range.start), page_down(range.end)}, slot);
}
