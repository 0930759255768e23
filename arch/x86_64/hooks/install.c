/* Keeps each module's plan in the trace folder, so that only its first process decodes it. */
#include "arch/hooks.h"
#include "arch/x86_64/hooks/plan.h"
#include "common/clock.h"
#include "common/writer/writer.h"

enum {
    PLAN_VERSION = 2,      /* raise it when plans are made or laid out differently */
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

static struct elf_image deferring_image;
static struct hook_plan deferred;

/* The plan says which, so that no page is touched for it here. */
static void set_aside(const struct elf_image *image, struct hook_plan *plan)
{
    uint32_t count = plan->count;
    deferring_image = *image;
    deferred.count = plan->count = 0;
    FOR_EACH_IN(site, plan->sites, count) {
        struct hook_plan *part = site->may_wait ? &deferred : plan;
        part->sites[part->count++] = *site;
    }
}

static bool install(const struct elf_image *image, const char *cache, uint64_t identity,
                    bool (*may_trap)(void), bool defers)
{
    if (elf_image_code_size(image) <= SMALL_CODE && !hook_plan_may_have_sites(image))
        return true;
    static struct hook_plan plan; /* the loader takes in one module at a time */
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%lu" TRACE_SITES_SUFFIX, cache, identity + PLAN_VERSION);
    for (bool is_stored = load_plan(path, image, &plan);; is_stored = false) {
        if (!is_stored) {
            hook_plan_make(image, &plan);
            store_plan(path, &plan);
        }
        if (defers)
            set_aside(image, &plan);
        bool installed = stubs_install(image, &plan, may_trap);
        if (installed || !is_stored)
            return installed && !plan.unhooked;
    }
}

bool hooks_install(const struct elf_image *image, const char *cache, uint64_t identity,
                   bool (*may_trap)(void))
{
    return install(image, cache, identity, may_trap, false);
}

bool hooks_install_most(const struct elf_image *image, const char *cache, uint64_t identity,
                        bool (*may_trap)(void))
{
    return install(image, cache, identity, may_trap, true);
}

bool hooks_install_rest(void)
{
    return stubs_install(&deferring_image, &deferred, NULL);
}
