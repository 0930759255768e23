/* Which of the program's bytes are translated. */
#include "arch/shared/translate/processor.h"
#include "tracer/loads/guards/guards.h"

#include <linux/rseq.h>

/* The kernel restarts such a sequence only at its own address, so a copy would be unsafe. */
bool opens_restartable_sequence(uint64_t address, uint64_t descriptor)
{
    const int FARTHEST_START = 256;
    struct rseq_cs sequence;
    return descriptor % sizeof sequence == 0 &&
           host_copy_in(&sequence, descriptor, sizeof sequence) && sequence.version == 0 &&
           sequence.start_ip - address < FARTHEST_START;
}

void block_translate(struct translator *translator, struct block *block)
{
    bool is_generated;
    size_t size = code_map_size_at(block->address, &is_generated);
    if (!is_generated) {
        block_emit(translator, block, (const uint8_t *)block->address, size, false);
        return;
    }
    /* What is translated must be what is checked, whatever another thread writes meanwhile. */
    _Alignas(uint64_t) uint8_t bytes[BLOCK_INSTRUCTIONS * INSTRUCTION_MAX_LENGTH];
    size = MIN(size, sizeof bytes);
    if (block->changes < MOST_CHANGES && guard_host->copy(bytes, block->address, size, true)) {
        block_emit(translator, block, bytes, size, true);
        return;
    }
    block->changes = MOST_CHANGES;
    block_emit(translator, block, bytes, 0, false);
}

void block_give_up(struct translator *translator, struct block *block)
{
    block->loop = block->visits = 0;
    block->is_no_loop = false;
    if (!block->code)
        return;
    block_divert(translator, block);
    cache_target(translator, block->address)->code = NULL;
    block->code = NULL;
}
