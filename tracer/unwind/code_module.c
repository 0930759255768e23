#include "tracer/unwind/code_module.h"

#include "common/elf/functions.h"
#include "common/files.h"
#include "common/raw_memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Wheels rename the library, but not its functions. */
static const char HDF5_WITNESS[] = "H5Fopen";

enum {
    SMALLEST_HDF5 = 512 << 10 /* no build is near this small, so most modules need no search */
};

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    return hash;
}

static const void *dynamic_table(const struct elf_image *image, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = elf_image_segment(image, PT_DYNAMIC);
    if (!segment)
        return NULL;
    const Elf64_Dyn *entry = (const Elf64_Dyn *)elf_segment_range(image, segment).start;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    /* The loader adds the bias in place, and may not have done so yet. */
    struct address_range span = elf_image_span(image);
    uintptr_t address = entry->d_un.d_ptr;
    if (!range_holds(span, address))
        address += image->bias;
    return entry->d_tag == tag && range_holds(span, address) ? (const void *)address : NULL;
}

static bool exports_hdf5(const struct elf_image *image)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_size, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(image, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    if (!table || !symbols || !names || !table->bucket_count)
        return false;

    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size);
    const uint32_t *hashes = buckets + table->bucket_count;
    uint32_t wanted = gnu_hash(HDF5_WITNESS);
    for (uint32_t i = buckets[wanted % table->bucket_count]; i && i >= table->first_symbol; i++) {
        uint32_t hash = hashes[i - table->first_symbol];
        if ((hash | 1) == (wanted | 1) && !strcmp(names + symbols[i].st_name, HDF5_WITNESS))
            return symbols[i].st_shndx != SHN_UNDEF;
        if (hash & 1)
            break;
    }
    return false;
}

static struct address_range frame_data_of(const struct elf_image *image)
{
    const struct frame_index *index = elf_frame_index(image);
    for (size_t i = 0; index && i < image->segment_count; i++) {
        struct address_range range = elf_segment_range(image, &image->segments[i]);
        if (image->segments[i].p_type == PT_LOAD &&
            range_holds(range, (uintptr_t)&index->frames + index->frames))
            return range;
    }
    return (struct address_range){0};
}

static struct address_range in_program(struct address_range here, uintptr_t shift)
{
    return here.end ? (struct address_range){here.start - shift, here.end - shift} : here;
}

struct code_module code_module_of(const char *path, const struct elf_image *image, uintptr_t bias)
{
    uintptr_t shift = image->bias - bias;
    struct code_module module = {.image = *image,
                                 .shift = shift,
                                 .span = in_program(elf_image_span(image), shift),
                                 .frame_data = in_program(frame_data_of(image), shift),
                                 .role = path_is_libc(path) ? MODULE_LIBC : MODULE_PLAIN};
    if (module.role == MODULE_PLAIN && module.span.end - module.span.start >= SMALLEST_HDF5) {
        module.holds_hdf5 = exports_hdf5(image);
        module.unsearched_path = module.holds_hdf5 ? NULL : path;
    }
    return module;
}

static bool within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static bool table_defines_hdf5(const char *file, size_t size, const Elf64_Shdr *table,
                               const Elf64_Shdr *names)
{
    if (!within(table->sh_offset, table->sh_size, size) ||
        !within(names->sh_offset, names->sh_size, size))
        return false;
    const Elf64_Sym *symbol = (const Elf64_Sym *)(file + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left; left--, symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            within(symbol->st_name, sizeof HDF5_WITNESS, names->sh_size) &&
            !memcmp(file + names->sh_offset + symbol->st_name, HDF5_WITNESS, sizeof HDF5_WITNESS))
            return true;
    return false;
}

static bool image_defines_hdf5(const char *file, size_t size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header ||
        !within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return false;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB && section->sh_link < header->e_shnum)
            return table_defines_hdf5(file, size, section, &sections[section->sh_link]);
    return false;
}

bool file_defines_hdf5(const char *path)
{
    long fd = raw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (raw_failed(fd))
        return false;
    struct stat status = {0};
    raw_syscall(SYS_fstat, fd, &status);
    long file = raw_syscall(SYS_mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    raw_syscall(SYS_close, fd);
    if (raw_failed(file))
        return false;
    bool found = image_defines_hdf5((const char *)file, status.st_size);
    raw_free((void *)file, status.st_size);
    return found;
}
