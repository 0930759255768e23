#include "tracer/unwind/code_module.h"

#include "common/formats.h"
#include "common/raw_memory.h"
#include "common/seccomp.h"

enum {
    SMALLEST_IO_LIBRARY =
        512 << 10 /* no build is near this small, so most modules need no search */
};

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
    if (module.role == MODULE_PLAIN && module.span.end - module.span.start >= SMALLEST_IO_LIBRARY) {
        for (const char *const *witness = FORMAT_WITNESSES; *witness; witness++)
            module.holds_io_library |= **witness && elf_exported_function(image, *witness);
        module.unsearched_path = module.holds_io_library ? NULL : path;
    }
    return module;
}

struct trace_module_note code_module_note(const struct code_module *module,
                                          const struct stat *status, uint64_t time_ns)
{
    struct trace_module_note note = {.time_ns = time_ns,
                                     .start = module->span.start,
                                     .end = module->span.end,
                                     .bias = module->image.bias - module->shift,
                                     .size = status->st_size,
                                     .modified_ns = file_modified_ns(status)};
    size_t size;
    const void *build_id = elf_image_note(&module->image, "GNU", NT_GNU_BUILD_ID, &size);
    if (build_id && size <= sizeof note.build_id) {
        note.build_id_size = size;
        memcpy(note.build_id, build_id, size);
    }
    return note;
}

static bool within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static bool is_witness(const char *name, size_t room)
{
    for (const char *const *witness = FORMAT_WITNESSES; *witness; witness++) {
        size_t size = strlen(*witness) + 1;
        if (size > 1 && size <= room && !memcmp(name, *witness, size))
            return true;
    }
    return false;
}

static bool table_defines_io_library(const char *file, size_t size, const Elf64_Shdr *table,
                                     const Elf64_Shdr *names)
{
    if (!within(table->sh_offset, table->sh_size, size) ||
        !within(names->sh_offset, names->sh_size, size))
        return false;
    const Elf64_Sym *symbol = (const Elf64_Sym *)(file + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left; left--, symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < names->sh_size &&
            is_witness(file + names->sh_offset + symbol->st_name, names->sh_size - symbol->st_name))
            return true;
    return false;
}

static bool image_defines_io_library(const char *file, size_t size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header ||
        !within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return false;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB && section->sh_link < header->e_shnum)
            return table_defines_io_library(file, size, section, &sections[section->sh_link]);
    return false;
}

bool file_defines_io_library(const char *path)
{
    long fd = raw_open(path, O_RDONLY | O_NONBLOCK);
    if (raw_failed(fd))
        return false;
    struct stat status = {0};
    raw_syscall(SYS_fstat, fd, &status);
    long file = raw_syscall(SYS_mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    raw_syscall(SYS_close, fd);
    if (raw_failed(file))
        return false;
    bool found = image_defines_io_library((const char *)file, status.st_size);
    raw_free((void *)file, status.st_size);
    return found;
}
