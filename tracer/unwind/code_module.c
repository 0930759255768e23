#include "tracer/unwind/code_module.h"

#include "common/files.h"
#include "common/formats.h"
#include "common/raw_memory.h"
#include "common/seccomp.h"
#include "common/text.h"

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

/* The kernel leaves a hole after the loader's code, of 2 MiB in glibc 2.28, and libraries land in
 * it. */
static struct address_range span_of(const char *path, const struct elf_image *image)
{
    struct address_range span = elf_image_span(image);
    if (text_after(path_base_name(path), "ld-"))
        FOR_EACH_SEGMENT(segment, image)
            if (segment_is_code(segment))
                span.end = elf_segment_range(image, segment).end;
    return span;
}

struct code_module code_module_of(const char *path, const struct elf_image *image, uintptr_t bias)
{
    uintptr_t shift = image->bias - bias;
    struct code_module module = {.image = *image,
                                 .shift = shift,
                                 .span = in_program(span_of(path, image), shift),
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

/* A table of names is used only if it ends in a zero byte, so that each name does. */
static const char *name_in(const char *file, size_t size, const Elf64_Shdr *names, uint64_t index)
{
    bool is_sound = within(names->sh_offset, names->sh_size, size) && index < names->sh_size &&
                    !file[names->sh_offset + names->sh_size - 1];
    return is_sound ? file + names->sh_offset + index : "";
}

static bool image_has_symbol(const char *file, size_t size, symbol_test *test, void *context)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header || header->e_shstrndx >= header->e_shnum ||
        !within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return false;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    FOR_EACH_IN(section, sections, header->e_shnum) {
        if (test(context, name_in(file, size, &sections[header->e_shstrndx], section->sh_name),
                 &(Elf64_Sym){.st_value = section->sh_addr, .st_size = section->sh_size}))
            return true;
        if (section->sh_type != SHT_SYMTAB || section->sh_link >= header->e_shnum ||
            !within(section->sh_offset, section->sh_size, size))
            continue;
        FOR_EACH_IN(symbol, (const Elf64_Sym *)(file + section->sh_offset),
                    section->sh_size / sizeof *symbol)
            if (symbol->st_shndx != SHN_UNDEF &&
                test(context, name_in(file, size, &sections[section->sh_link], symbol->st_name),
                     symbol))
                return true;
    }
    return false;
}

bool file_has_symbol(const char *path, symbol_test *test, void *context)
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
    bool found = image_has_symbol((const char *)file, status.st_size, test, context);
    raw_free((void *)file, status.st_size);
    return found;
}

static bool is_witness(UNUSED void *unused, const char *name, const Elf64_Sym *symbol)
{
    for (const char *const *witness = FORMAT_WITNESSES; *witness; witness++)
        if (**witness && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && !strcmp(name, *witness))
            return true;
    return false;
}

bool file_defines_io_library(const char *path)
{
    return file_has_symbol(path, is_witness, NULL);
}
