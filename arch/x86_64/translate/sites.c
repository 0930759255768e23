#include "arch/x86_64/translate/cache.h"

#include "tracer/loads/guards/guards.h"

void sites_forget(struct translator *translator)
{
    struct tables *tables = translator->tables;
    for (struct site *site = tables->sites_with_windows; site; site = site->next_with_windows) {
        site->counted.room = site->passed.room = 0;
        site->has_windows = false;
    }
    tables->sites_with_windows = NULL;
    translator->windows_era = translator->recorder->era;
}

static void stop_counting_inline(struct site *site)
{
    site->next = 0;
    site->limit = NULL;
}

static bool window_holds(const struct window *window, uint64_t address)
{
    return address - window->start < window->room;
}

static void set_window(struct tables *tables, struct site *site, struct window *window,
                       struct window value)
{
    *window = value;
    if (!site->has_windows) {
        site->has_windows = true;
        site->next_with_windows = tables->sites_with_windows;
        tables->sites_with_windows = site;
    }
}

/* Returns the site's window that now holds the address, or NULL if the access fits in none. */
static struct window *open_window(struct tables *tables, struct site *site, uint64_t address)
{
    const struct memory_operand *operand = &site->instruction.operands[0];
    struct guard_span span;
    bool guarded = guards_find(address, &span);
    if (span.end - address < operand->size || span.fleeting ||
        (operand->writes && span.report_stores))
        return NULL;

    struct window *window = &site->passed;
    if (guarded && span.file && operand->reads) {
        window = &site->counted;
        stop_counting_inline(site);
        site->file = span.file;
        site->to_offset = span.offset - span.start;
    }
    set_window(tables, site, window,
               (struct window){span.start, span.end - span.start - operand->size + 1,
                               guarded ? span.displacement : 0});
    return window;
}

/* False unless the enabled lanes make one load. */
static bool narrow_to_mask(const struct site *site, uint64_t mask, struct file_load *load)
{
    const struct lanes *lanes = &site->instruction.lanes;
    uint64_t enabled = site_has_opmask(site) ? lanes_enabled(lanes, mask) : 0;
    if (!enabled)
        return false;
    unsigned first = __builtin_ctzll(enabled), count = 64 - __builtin_clzll(enabled) - first;
    load->offset += first * lanes->size;
    load->size = count * lanes->size;
    return ((enabled >> first) & ((enabled >> first) + 1)) == 0;
}

static uint32_t stack_of(struct translator *translator, struct site *site)
{
    if (site->stack_is_fixed)
        return site->stack;
    site->stack = recorder_stack(translator->recorder, cpu_frame(&translator->machine.program));
    if (!site->stack_was_judged && site->stack) {
        site->stack_was_judged = true;
        site->stack_is_fixed = host_load_has_one_stack(cpu_frame(&translator->machine.program));
    }
    return site->stack;
}

/* A load whose stack or lanes may differ from the last one's can never be counted inline. */
static bool record(struct translator *translator, struct site *site, uint64_t address)
{
    struct window window = site->counted;
    bool masked = site->instruction.lanes.rule != LANES_ALL;
    struct file_load load = {.file = site->file,
                             .offset = address + site->to_offset,
                             .size = site->instruction.operands[0].size};
    load.highest_offset = window.start + window.room + load.size + site->to_offset;
    if (masked && !narrow_to_mask(site, translator->machine.site_mask, &load))
        return false;
    load.stack = stack_of(translator, site);
    fold_add(&site->fold, translator->recorder, &load);

    sites_follow_era(translator);
    set_window(translator->tables, site, &site->counted, window);
    stop_counting_inline(site);
    if (site->stack_is_fixed && !masked) {
        site->next = site->fold.run ? address + site->fold.stride : 0;
        site->limit = site->fold.limit;
    }
    return true;
}

bool site_settle(struct translator *translator, struct site *site)
{
    struct machine *machine = &translator->machine;
    uint64_t address = machine->site_address;
    struct window *window = window_holds(&site->counted, address)
                                ? &site->counted
                                : open_window(translator->tables, site, address);
    if (!window || (window == &site->counted && !record(translator, site, address)))
        return false;
    machine->site_address += window->displacement;
    machine->accessed |= window->displacement != 0;
    return true;
}

void site_take_back(struct site *site, uint64_t address)
{
    if (window_holds(&site->counted, address))
        fold_take_back(&site->fold);
    stop_counting_inline(site);
}
