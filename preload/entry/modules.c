#include "preload/entry/entry.h"

#include "common/raw_memory.h"
#include "preload/buffers/buffers.h"
#include "preload/entry/libc.h"
#include "preload/http/http.h"

#include <link.h>
#include <sys/auxv.h>

enum {
    NOTE_GO_BUILD_ID = 4,
    LARGEST_LIBRARY = 16 << 20 /* scanning more would read it all from disk */
};

struct module {
    struct thread *thread;
    struct elf_image image;
    struct stat status;
    const char *path;
    bool is_program;
    bool at_start;
};

static struct address_range loader;

static uint64_t identity_of(const struct trace_module_note *note, const char *path)
{
    uint64_t hash =
        note->build_id_size ? note->size : text_hash(note->size ^ note->modified_ns, path);
    for (size_t i = 0; i < note->build_id_size; i++)
        hash = (hash ^ note->build_id[i]) * 1099511628211;
    return hash;
}

static void take_in(void *argument)
{
    const struct module *module = argument;
    struct trace_stream *stream = thread_stream(module->thread);
    struct code_module code = code_module_of(module->path, &module->image, module->image.bias);
    struct trace_module_note note =
        code_module_note(&code, &module->status, thread_time_ns(module->thread));
    if (range_holds(code.span, libc_loader_address()))
        loader = code.span;
    if (range_holds(code.span, (uintptr_t)modules_start))
        code.role = MODULE_TRACER;
    if (stream)
        trace_write_text_note(stream, TRACE_TAG_MODULE, note, module->path);
    call_tree_add_module(&own_tree, &code);
    if (session.whole_stacks)
        python_recognise(&own_tree.python, &code, module->path);

    /* The shim's own code is neither hooked nor translated, and the vDSO only tells the time. */
    if (code.role == MODULE_TRACER)
        return;
    loads_code_loaded(&module->image);
    if (module->path[0] != '/')
        return;
    imports_module_loaded(&module->image, module->at_start);
    tls_hook_module(&module->image);
    size_t size;
    if (elf_image_note(&module->image, "Go", NOTE_GO_BUILD_ID, &size))
        session_note_gap(module->thread, TRACE_GAP_FOREIGN_PROGRAM, module->path);
    bool is_libc = module->at_start && text_after(path_base_name(module->path), "libc.so.") &&
                   !session.buffer_threshold;
    host_has_calls_to_hook |= is_libc;
    if ((module->is_program || elf_image_code_size(&module->image) <= LARGEST_LIBRARY) &&
        !(is_libc ? hooks_install_most : hooks_install)(
            &module->image, session.folder, identity_of(&note, module->path), supervisor_check))
        session_note_gap(module->thread, TRACE_GAP_UNHOOKED_SITE, module->path);
}

/* The loader keeps the name that it opened, which may be relative or, for the program, empty. */
static const char *locate(const char *name, struct stat *status, char path[PATH_MAX])
{
    if (name[0] == '/') {
        raw_syscall(SYS_newfstatat, AT_FDCWD, name, status, 0);
        return name;
    }
    /* A program started as an argument of the loader is not /proc/self/exe. */
    long length = name[0] || !getauxval(AT_BASE)
                      ? 0
                      : raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
    if (length > 0) {
        path[length] = '\0';
        raw_syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
        return path;
    }
    const char *place = name[0] ? name : (const char *)getauxval(AT_EXECFN);
    return file_describe_named(AT_FDCWD, place, status, path) ? path : name;
}

static int take_in_loaded(struct dl_phdr_info *info, UNUSED size_t size, void *thread)
{
    struct module module = {.thread = thread,
                            .image = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum},
                            .is_program = !info->dlpi_name[0],
                            .at_start = true};
    module.path = locate(info->dlpi_name, &module.status, module.thread->path);
    take_in(&module);
    return 0;
}

void modules_start(struct thread *thread)
{
    dl_iterate_phdr(take_in_loaded, thread);
}

bool modules_is_loader(uintptr_t instruction)
{
    return range_holds(loader, instruction);
}

void modules_loader_mapped(struct thread *thread, int fd, uint64_t offset, uintptr_t address)
{
    if (fd >= 0 && offset == 0 && !(thread->loading.header && thread->loading.fd == fd)) {
        thread->loading.fd = fd;
        thread->loading.header = (const void *)address;
    }
}

void modules_loader_closing(struct thread *thread, int fd)
{
    const void *header = thread->loading.header;
    struct module module = {.thread = thread, .path = thread->path};
    char first_bytes[sizeof(Elf64_Ehdr)];
    thread->loading.header = NULL;
    if (!header || thread->loading.fd != fd ||
        !host_copy_in(first_bytes, (uintptr_t)header, sizeof first_bytes) ||
        !elf_image_at(header, &module.image) || !file_describe(fd, &module.status, thread->path))
        return;
    /* A library cut short is the loader's to fail on, not ours. */
    FOR_EACH_SEGMENT(segment, &module.image)
        if (segment->p_type == PT_LOAD &&
            segment->p_offset + segment->p_filesz > (uint64_t)module.status.st_size)
            return;
    host_on_work_stack(take_in, &module);
}
