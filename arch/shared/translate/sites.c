#include "arch/shared/translate/processor.h"

#include "tracer/loads/guards/guards.h"

void sites_forget(struct translator *translator)
{
    struct tables *tables = translator->tables;
    for (struct site *site = tables->sites_with_windows; site; site = site->next_with_windows) {
        site->counted.room = site->passed.room = 0;
        site->sides = NULL;
        site->stack_pointer = 0;
        site->has_windows = false;
    }
    tables->sites_with_windows = NULL;
    tables->side_count = 0;
    translator->windows_era = translator->recorder->era;
}

static void stop_counting_inline(struct site *site)
{
    site->strand.next = 0;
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

static const struct side_window *side_at(const struct site *site, uint64_t address)
{
    for (const struct side_window *side = site->sides ? site->sides->windows : NULL;
         side && side->end; side++)
        if (address >= side->start && address < side->end)
            return side;
    return NULL;
}

/* Keeps the counted window, if the site's code was adding single loads from there. */
static void put_aside(struct tables *tables, struct site *site)
{
    const struct window *window = &site->counted;
    struct trace_load_source source = {site->file, site->stack,
                                       first_operand(&site->instruction)->size};
    if (!window->room || !site->limit || side_at(site, window->start) ||
        !strand_is_bound(&tables->journal, &site->strand, source))
        return;
    if (!site->sides && tables->side_count < MOST_SITES_WITH_SIDES)
        *(site->sides = &tables->sides[tables->side_count++]) = (struct side_windows){0};
    if (site->sides)
        site->sides->windows[site->sides->added++ % MOST_SIDE_WINDOWS] =
            (struct side_window){window->start, window->start + window->room, site->to_word,
                                 window->displacement - site->to_word};
}

/* Returns the site's window that now holds the address, or NULL if the access fits in none. */
static struct window *open_window(struct tables *tables, struct site *site, uint64_t address)
{
    const struct memory_operand *operand = first_operand(&site->instruction);
    struct guard_span span;
    bool guarded = guards_find(address, &span);
    if (span.end - address < operand->size || span.fleeting ||
        (operand->writes && span.report_stores))
        return NULL;

    struct window *window = &site->passed;
    if (guarded && span.file && operand->reads) {
        if (span.offset + (span.end - span.start) > TRACE_OFFSET_MASK)
            return NULL;
        window = &site->counted;
        put_aside(tables, site);
        stop_counting_inline(site);
        site->file = span.file;
        site->to_offset = span.offset - span.start;
    }
    set_window(tables, site, window,
               (struct window){span.start, span.end - span.start - operand->size + 1,
                               guarded ? span.displacement : 0});
    return window;
}

const struct window *site_window(struct translator *translator, struct site *site, uint64_t address)
{
    return window_holds(&site->counted, address)  ? &site->counted
           : window_holds(&site->passed, address) ? &site->passed
                                                  : open_window(translator->tables, site, address);
}

static bool keeps_its_stack(const struct site *site, uint64_t stack_pointer)
{
    if (site->has_one_stack)
        return site->stack;
    return site->stack_pointer == stack_pointer && *site->caller_place == site->caller;
}

static void find_stack(struct translator *translator, struct site *site, struct frame_state frame)
{
    frame.address = site->instruction.address;
    stop_counting_inline(site);
    uint32_t stack = recorder_stack(translator->recorder, frame);
    site->sides = stack == site->stack ? site->sides : NULL;
    site->stack = stack;
    if (site->has_one_stack)
        return;
    site->stack_pointer = site->stack ? frame.stack_pointer : 0;
    uintptr_t place = site->stack ? host_load_caller_place(frame) : 0;
    site->caller_place =
        place == CALLER_IN_REGISTER ? machine_link(&translator->machine) : (const uint64_t *)place;
    site->caller_place = site->caller_place ?: &translator->machine.frame_changes;
    site->caller = *site->caller_place;
}

struct trace_load_source site_source(struct translator *translator, struct site *site)
{
    struct frame_state frame = cpu_frame(&translator->machine.program);
    if (!keeps_its_stack(site, frame.stack_pointer))
        find_stack(translator, site, frame);
    return (struct trace_load_source){site->file, site->stack,
                                      first_operand(&site->instruction)->size};
}

void site_count_inline(struct translator *translator, struct site *site)
{
    const struct journal *journal = &translator->tables->journal;
    struct strand *strand = &site->strand;
    strand->next = strand->run ? strand_next_offset(strand) - site->to_offset : 0;
    site->limit = strand_takes_singles(journal, strand) ? journal->limit : NULL;
    site->to_word = strand->single_word + site->to_offset;
}

static bool record(struct translator *translator, struct site *site, uint64_t address)
{
    struct window window = site->counted;
    uint16_t width = first_operand(&site->instruction)->size;
    enum site_lanes lanes = site->instruction.lanes.rule == LANES_ALL
                                ? SITE_LANES_CHECKED
                                : site_narrow(translator, site, &width);
    if (lanes == SITE_LANES_APART)
        return false;
    struct trace_load_source source = site_source(translator, site);
    source.width = width;
    journal_add(&translator->tables->journal, translator->recorder, &site->strand, source,
                address + site->to_offset + site->masked_off);

    sites_follow_era(translator);
    set_window(translator->tables, site, &site->counted, window);
    if (lanes == SITE_LANES_CHECKED)
        site_count_inline(translator, site);
    else
        stop_counting_inline(site);
    return true;
}

bool site_settle(struct translator *translator, struct site *site)
{
    struct machine *machine = &translator->machine;
    uint64_t address = machine->site_address;
    const struct window *window = site_window(translator, site, address);
    if (!window || (window == &site->counted && !record(translator, site, address)))
        return false;
    machine->site_address += window->displacement;
    machine->accessed |= window->displacement != 0;
    return true;
}

void site_take_back(struct translator *translator, struct site *site, uint64_t address)
{
    struct journal *journal = &translator->tables->journal;
    const struct side_window *side = side_at(site, address);
    if (window_holds(&site->counted, address))
        journal_take_back(journal, &site->strand,
                          site->strand.single_word + address + site->to_offset + site->masked_off);
    else if (side)
        journal_take_back(journal, &site->strand, address + side->to_word);
    stop_counting_inline(site);
}
