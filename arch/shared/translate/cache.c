#include "arch/shared/translate/processor.h"

#include "arch/translator.h"
#include "common/raw_memory.h"

enum {
    CALL_OUT_STACK_SIZE = 128 << 10,
    CODE_SIZE = 2 * CODE_AREA_SIZE,
    TABLES_SIZE = (sizeof(struct tables) + LARGEST_PAGE_SIZE - 1) & -LARGEST_PAGE_SIZE,
    WHOLE_SIZE = CALL_OUT_STACK_SIZE + MACHINE_SIZE + CODE_SIZE + TABLES_SIZE,
    FIRST_STUB_REQUEST = REQUEST_AFTER_COPY + 1,
};

static void start_empty(struct translator *translator)
{
    translator->hot.at = cache_routine(translator, runtime_end);
    translator->cold.at = translator->code + CODE_AREA_SIZE;
    translator->tables->request_count = FIRST_STUB_REQUEST;
}

/* One mapping, so that the code can reach the machine and the sites with 32-bit displacements. */
struct translator *cache_create(struct stepper *stepper)
{
    uint8_t *memory = raw_allocate(WHOLE_SIZE);
    if (!memory)
        return NULL;
    uint8_t *stack_top = memory + CALL_OUT_STACK_SIZE, *code = stack_top + MACHINE_SIZE;
    if (raw_syscall(SYS_mprotect, code, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        raw_free(memory, WHOLE_SIZE);
        return NULL;
    }
    raw_syscall(SYS_madvise, memory, WHOLE_SIZE, MADV_NOHUGEPAGE);

    struct translator *translator = (struct translator *)stack_top;
    translator->stepper = stepper;
    translator->recorder = stepper->recorder;
    translator->code = code;
    translator->tables = (struct tables *)(code + CODE_SIZE);
    translator->machine.stack = stack_top;
    translator->machine.targets = translator->tables->targets;
    memcpy(code, runtime_start, runtime_end - runtime_start);
    __builtin___clear_cache((char *)code, (char *)cache_routine(translator, runtime_end));
    start_empty(translator);
    return translator;
}

void translator_destroy(struct translator *translator)
{
    raw_free((uint8_t *)translator - CALL_OUT_STACK_SIZE, WHOLE_SIZE);
}

void cache_flush(struct translator *translator)
{
    journal_pack(&translator->tables->journal, translator->recorder);
    if (raw_syscall(SYS_madvise, translator->tables, TABLES_SIZE, MADV_DONTNEED) != 0)
        memset(translator->tables, 0, TABLES_SIZE); /* the program has locked its memory */
    start_empty(translator);
    translator->flushes++;
}

static bool has_room(const struct translator *translator)
{
    const size_t code = BLOCKS_OF_ROOM * (BLOCK_INSTRUCTIONS + 2) * ROOM_PER_INSTRUCTION;
    const size_t entries = BLOCKS_OF_ROOM * (BLOCK_INSTRUCTIONS + 2) * ENTRIES_PER_INSTRUCTION;
    const struct tables *tables = translator->tables;
    return translator->hot.at + code <= translator->code + CODE_AREA_SIZE &&
           translator->cold.at + code <= translator->code + CODE_SIZE &&
           tables->request_count + entries <= MOST_REQUESTS &&
           tables->origin_count + entries <= MOST_ORIGINS &&
           tables->block_count + 2 <= MOST_BLOCKS && loops_have_room(&tables->loops);
}

void cache_make_room(struct translator *translator)
{
    if (!has_room(translator))
        cache_flush(translator);
}

static size_t first_slot(uint64_t address, size_t slots)
{
    return (address * 0x9e3779b97f4a7c15 >> 40) % slots;
}

struct block *cache_block(struct translator *translator, uint64_t address)
{
    struct tables *tables = translator->tables;
    const size_t slots = 2 * MOST_BLOCKS;
    for (size_t slot = first_slot(address, slots);; slot = (slot + 1) % slots) {
        if (!tables->block_slots[slot]) {
            tables->blocks[tables->block_count++].address = address;
            tables->block_slots[slot] = tables->block_count;
        }
        struct block *block = &tables->blocks[tables->block_slots[slot] - 1];
        if (block->address == address)
            return block;
    }
}

static uint16_t *site_slot(struct tables *tables, uint64_t address)
{
    const size_t slots = 2 * MOST_SITES;
    size_t slot = first_slot(address, slots);
    while (tables->site_slots[slot] &&
           tables->sites[tables->site_slots[slot] - 1].instruction.address != address)
        slot = (slot + 1) % slots;
    return &tables->site_slots[slot];
}

struct site *cache_find_site(const struct translator *translator, uint64_t address)
{
    uint16_t number = *site_slot(translator->tables, address);
    return number ? &translator->tables->sites[number - 1] : NULL;
}

struct site *cache_add_site(struct translator *translator, const struct instruction *instruction)
{
    struct tables *tables = translator->tables;
    uint16_t *slot = site_slot(tables, instruction->address);
    tables->sites[tables->site_count++].instruction = *instruction;
    *slot = tables->site_count;
    return &tables->sites[*slot - 1];
}

struct origin *cache_add_origin(struct translator *translator, const struct block *block,
                                uint64_t address)
{
    struct tables *tables = translator->tables;
    struct origin *origin = &tables->origins[tables->origin_count++];
    origin->code = translator->hot.at - translator->code;
    origin->block = block - tables->blocks;
    origin->distance = address - block->address;
    return origin;
}

/* The hot area only grows, so the origins are in order. */
const struct origin *cache_find_origin(const struct translator *translator, uint64_t code)
{
    const struct tables *tables = translator->tables;
    uint64_t wanted = code - (uintptr_t)translator->code;
    size_t low = 0, high = tables->origin_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tables->origins[middle].code < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < tables->origin_count && tables->origins[low].code == wanted;
    return found ? &tables->origins[low] : NULL;
}
