/* Keeps each module's plan in the trace folder, so that only its first process decodes it. */
#include "arch/hooks.h"
#include "arch/x86_64/hooks/plan.h"
#include "common/clock.h"
#include "common/writer/writer.h"

enum {
    PLAN_VERSION = 1,      /* raise it when plans are made or laid out differently */
    SMALL_CODE = 64 << 10, /* quicker to scan than to look up */
};

/* An empty plan is an empty file, which takes no disk. */
static size_t stored_size(const struct hook_plan *plan)
{
    return plan->count ? offsetof(struct hook_plan, sites) + plan->count * sizeof *plan->sites : 0;
}

static bool site_fits(const struct elf_image *image, uintptr_t module_start,
                      const struct hook_site *site)
{
    uintptr_t first = module_start + site->offset - site->before;
    uintptr_t last = module_start + site->offset + SYSCALL_INSTRUCTION_SIZE + site->after - 1;
    FOR_EACH_SEGMENT(segment, image) {
        struct address_range code = elf_segment_range(image, segment);
        if (segment_is_code(segment) && range_holds(code, first) && range_holds(code, last))
            return true;
    }
    return false;
}

static bool load_plan(const char *path, const struct elf_image *image, struct hook_plan *plan)
{
    plan->count = plan->unhooked = 0;
    long size = raw_read_file(path, plan, sizeof *plan);
    if (plan->count > HOOK_SITE_LIMIT || (size_t)size != stored_size(plan))
        return false;

    uintptr_t module_start = elf_image_span(image).start;
    for (uint32_t i = 0; i < plan->count; i++)
        if (!site_fits(image, module_start, &plan->sites[i]))
            return false;
    return true;
}

static void store_plan(const char *path, const struct hook_plan *plan)
{
    char draft[PATH_MAX];
    if (text_format(draft, sizeof draft, "%s-%lu" TRACE_SITES_SUFFIX, path, clock_monotonic_ns()) >=
            sizeof draft ||
        plan->unhooked || stored_size(plan) > trace_file_size_limit())
        return;

    long fd = raw_open(draft, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return;
    bool whole = raw_syscall(SYS_write, fd, plan, stored_size(plan)) == (long)stored_size(plan);
    raw_syscall(SYS_close, fd);
    if (!whole || raw_syscall(SYS_renameat, AT_FDCWD, draft, AT_FDCWD, path) != 0)
        raw_syscall(SYS_unlinkat, AT_FDCWD, draft, 0);
}

bool hooks_install(const struct elf_image *image, const char *cache, uint64_t identity,
                   bool (*may_trap)(void))
{
    if (elf_image_code_size(image) <= SMALL_CODE && !hook_plan_may_have_sites(image))
        return true;
    static struct hook_plan plan; /* the loader takes in one module at a time */
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%lu" TRACE_SITES_SUFFIX, cache, identity + PLAN_VERSION);
    if (load_plan(path, image, &plan) && stubs_install(image, &plan, may_trap))
        return !plan.unhooked;
    hook_plan_make(image, &plan);
    store_plan(path, &plan);
    return stubs_install(image, &plan, may_trap) && !plan.unhooked;
}
