#include "preload/buffers/imports.h"

#include "common/elf/dynamic.h"
#include "common/lock.h"
#include "common/raw_memory.h"
#include "preload/buffers/allocator.h"
#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/probe.h"

#include <string.h>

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
    lock_acquire(&lock);
    if (module_count < MOST_MODULES)
        modules[module_count++] =
            (struct module){*image, elf_image_span(image).start, at_start, false};
    lock_release(&lock);
}

void imports_module_unloading(uintptr_t start, size_t size)
{
    size_t kept = 0;
    lock_acquire(&lock);
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].start - start >= size)
            modules[kept++] = modules[i];
    module_count = kept;
    lock_release(&lock);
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

/* A function that another library provides knows nothing of this allocator's blocks. */
static void find_originals(void)
{
    const struct module *allocator = first_to_export(allocator_names[ALLOCATOR_FREE]);
    for (int i = 0; allocator && i < ALLOCATOR_FUNCTION_COUNT; i++)
        if (first_to_export(allocator_names[i]) == allocator)
            allocator_originals[i] = elf_exported_function(&allocator->image, allocator_names[i]);
}

static uintptr_t *real_slot(uintptr_t slot)
{
    size_t size = sizeof slot;
    return (uintptr_t *)guards_real_address(slot, &size);
}

static bool ends_up_read_only(const struct elf_image *image, uintptr_t slot)
{
    const Elf64_Phdr *segment = elf_image_segment(image, PT_GNU_RELRO);
    if (!segment)
        return false;
    struct address_range range = elf_segment_range(image, segment);
    return range_holds((struct address_range){page_down(range.start), page_down(range.end)}, slot);
}

/* False if it has to be tried again later. */
static bool store_hook(const struct module *module, uintptr_t slot, uintptr_t hook)
{
    uintptr_t *place = real_slot(slot), page = page_down((uintptr_t)place);
    bool read_only = ends_up_read_only(&module->image, slot);
    /* Such a page is writable only while another thread's dlopen is still at work on it. */
    if (read_only == probe_writable((uintptr_t)place) ||
        (read_only && raw_syscall(SYS_mprotect, page, RAW_PAGE_SIZE, PROT_READ | PROT_WRITE) != 0))
        return false;
    __atomic_store_n(place, hook, __ATOMIC_RELEASE);
    if (read_only)
        raw_syscall(SYS_mprotect, page, RAW_PAGE_SIZE, PROT_READ);
    return true;
}

static void hook_import(void *context, const char *name, uintptr_t slot, bool lazy)
{
    struct module *module = context;
    int function = 0;
    while (function < ALLOCATOR_HOOKED_COUNT && strcmp(name, allocator_names[function]) != 0)
        function++;
    if (function == ALLOCATOR_HOOKED_COUNT || !allocator_originals[function])
        return;

    uintptr_t target = __atomic_load_n(real_slot(slot), __ATOMIC_RELAXED);
    struct address_range span = elf_image_span(&module->image);
    bool unbound = target < span.end - span.start || (lazy && range_holds(span, target));
    /* A library that was opened later may bind to an allocator of its own, so that is waited for.
     */
    if (target == allocator_originals[function] || (unbound && lazy && module->at_start))
        module->hooked &= store_hook(module, slot, (uintptr_t)allocator_hooks[function]);
    else if (unbound)
        module->hooked = false;
}

void imports_hook_allocator(void)
{
    lock_acquire(&lock);
    if (!allocator_originals[ALLOCATOR_FREE])
        find_originals();
    for (struct module *module = modules; module < modules + module_count; module++) {
        if (!module->hooked) {
            module->hooked = true;
            elf_for_each_import(&module->image, hook_import, module);
        }
    }
    lock_release(&lock);
}
