#include "preload/buffers/buffers.h"

#include "common/raw_memory.h"
#include "preload/buffers/stand_ins.h"
#include "tracer/loads/guards/probe.h"

/* In a library past these, a freed buffer is watched until its bytes are overwritten. */
enum {
    MOST_MODULES = 2048
};

struct module {
    struct elf_image image;
    uintptr_t start;
    bool at_start;
    bool hooked;
};

static struct lock lock;
static struct module modules[MOST_MODULES];
static size_t module_count;

void imports_module_loaded(const struct elf_image *image, bool at_start)
{
    LOCKED(&lock);
    if (module_count < MOST_MODULES)
        modules[module_count++] =
            (struct module){*image, elf_image_span(image).start, at_start, false};
}

void imports_module_unloading(uintptr_t start, size_t size)
{
    size_t kept = 0;
    LOCKED(&lock);
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].start - start >= size)
            modules[kept++] = modules[i];
    module_count = kept;
}

void imports_after_fork_in_child(void)
{
    lock = (struct lock){0};
}

static const struct module *first_to_export(const char *name)
{
    for (size_t i = 0; i < module_count && modules[i].at_start; i++)
        if (elf_exported_function(&modules[i].image, name))
            return &modules[i];
    return NULL;
}

/* With `provider`, a function that the loader would take from another library is left alone. */
static void find_originals(struct stand_in *stand_ins, const struct module *provider)
{
    for (struct stand_in *stand_in = stand_ins; stand_in->name; stand_in++) {
        const struct module *module = first_to_export(stand_in->name);
        if (module && (!provider || module == provider))
            stand_in->original = elf_exported_function(&module->image, stand_in->name);
    }
}

static const struct stand_in *stand_in_named(const struct stand_in *stand_in, const char *name)
{
    while (stand_in->name && strcmp(stand_in->name, name) != 0)
        stand_in++;
    return stand_in->replacement && stand_in->original ? stand_in : NULL;
}

static uintptr_t *real_slot(uintptr_t slot)
{
    size_t size = sizeof slot;
    return (uintptr_t *)guards_real_address(slot, &size);
}

/* False if it has to be tried again later. */
static bool store_hook(const struct module *module, uintptr_t slot, uintptr_t hook)
{
    uintptr_t *place = real_slot(slot), page = page_down((uintptr_t)place);
    bool read_only = elf_ends_up_read_only(&module->image, slot);
    /* Such a page is writable only while another thread's dlopen is still at work on it. */
    if (read_only == probe_writable((uintptr_t)place) ||
        (read_only && raw_syscall(SYS_mprotect, page, page_size(), PROT_READ | PROT_WRITE) != 0))
        return false;
    __atomic_store_n(place, hook, __ATOMIC_RELEASE);
    if (read_only)
        raw_syscall(SYS_mprotect, page, page_size(), PROT_READ);
    return true;
}

static void hook_import(void *context, const char *name, uintptr_t slot, bool lazy)
{
    struct module *module = context;
    const struct stand_in *stand_in = stand_in_named(allocator_stand_ins, name);
    if (!stand_in && !(stand_in = stand_in_named(stdio_stand_ins, name)) &&
        !(stand_in = stand_in_named(coroutine_stand_ins, name)))
        return;

    uintptr_t target = __atomic_load_n(real_slot(slot), __ATOMIC_RELAXED);
    struct address_range span = elf_image_span(&module->image);
    bool unbound = target < span.end - span.start || (lazy && range_holds(span, target));
    /* A library that was opened later may bind to an allocator of its own, so that is
     * waited for. */
    if (target == stand_in->original || (unbound && lazy && module->at_start))
        module->hooked &= store_hook(module, slot, (uintptr_t)stand_in->replacement);
    else if (unbound)
        module->hooked = false;
}

void imports_hook(void)
{
    LOCKED(&lock);
    if (!allocator_stand_ins->original) {
        find_originals(allocator_stand_ins, first_to_export(allocator_stand_ins->name));
        find_originals(stdio_stand_ins, NULL);
        find_originals(coroutine_stand_ins, NULL);
    }
    FOR_EACH_IN(module, modules, module_count) {
        if (!module->hooked) {
            module->hooked = true;
            elf_for_each_import(&module->image, hook_import, module);
        }
    }
}
