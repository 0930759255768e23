/* Most instructions are copied as they are. If one then meets a guard, it becomes a site. */
#include "arch/x86_64/translate/blocks.h"

#include "tracer/loads/guards/guards.h"

#include <linux/rseq.h>

/*
 * The kernel restarts a restartable sequence only at its own address, so a copy would be unsafe.
 * One begins by taking the address of its descriptor, which names the code just ahead.
 */
static bool opens_restartable_sequence(const struct instruction *instruction)
{
    const int FARTHEST_START = 256;
    uint64_t address = instruction->operands[0].displacement;
    struct rseq_cs sequence;
    return instruction->is_lea && address % sizeof sequence == 0 &&
           host_copy_in(&sequence, address, sizeof sequence) && sequence.version == 0 &&
           sequence.start_ip - instruction->address < FARTHEST_START;
}

bool can_be_moved(const struct instruction *instruction)
{
    return instruction->flow != FLOW_IN_PLACE &&
           (!instruction->is_relative || (has_ordinary_address(&instruction->operands[0]) &&
                                          !opens_restartable_sequence(instruction)));
}

static bool translate_instruction(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    struct site *site = cache_find_site(builder->translator, instruction->address);
    if (site_is_for(site, instruction))
        return translate_site(builder, site);
    bool is_movable = can_be_moved(instruction);
    if (is_movable && instruction->flow == FLOW_NEXT) {
        builder_copy(builder);
        return true;
    }
    builder_settle(builder);
    return is_movable ? translate_branch(builder)
                      : emit_leave(builder->translator, instruction->address);
}

/* Returns how many of the bytes it has used. */
static size_t translate_bytes(struct builder *builder, const uint8_t *bytes, size_t size,
                              bool is_generated)
{
    uint64_t start = builder->block->address;
    size_t done = 0;
    for (size_t count = 0; count < BLOCK_INSTRUCTIONS; count++) {
        if (instruction_decode(&builder->instruction, start + done, bytes + done, size - done) !=
            DECODE_DONE) {
            builder_settle(builder);
            emit_leave(builder->translator, start + done);
            return MIN(done + 1, size);
        }
        done += builder->instruction.length;
        if (!translate_instruction(builder))
            return done;
        if (is_generated && generated_block_ends_after(&builder->instruction))
            break;
    }
    builder_settle(builder);
    emit_exit(builder->translator, ALWAYS,
              (struct request){.kind = REQUEST_LINK, .address = start + done});
    return done;
}

void block_translate(struct translator *translator, struct block *block)
{
    struct builder builder = {.translator = translator, .block = block, .lent = GPR_NONE};
    bool is_generated;
    size_t size = code_map_size_at(block->address, &is_generated);
    block->code = translator->hot.at;
    if (!is_generated) {
        translate_bytes(&builder, (const uint8_t *)block->address, size, false);
        return;
    }
    /* What is translated must be what is checked, whatever another thread writes meanwhile. */
    uint8_t bytes[BLOCK_INSTRUCTIONS * INSTRUCTION_MAX_LENGTH];
    size = MIN(size, sizeof bytes);
    if (block->changes < MOST_CHANGES && guard_host->copy(bytes, block->address, size, true)) {
        size = translate_bytes(&builder, bytes, size, true);
        block->code = generated_emit_check(&builder, block->code, bytes, size);
        return;
    }
    block->changes = MOST_CHANGES;
    emit_leave(translator, block->address);
}

/* Every block ends in a jump, so it has room for one. */
void block_give_up(struct translator *translator, struct block *block)
{
    block->loop = block->visits = 0;
    block->is_no_loop = false;
    if (!block->code)
        return;
    uint8_t *place = emit_jump(&(struct code){block->code}, ALWAYS, translator->cold.at);
    emit_request(translator,
                 (struct request){.kind = REQUEST_LINK, .address = block->address, .place = place},
                 runtime_call_out);
    cache_target(translator, block->address)->code = NULL;
    block->code = NULL;
}
