/* Most instructions are copied as they are. If one then meets a guard, it becomes a site. */
#include "arch/x86_64/translate/blocks.h"

bool can_be_moved(const struct instruction *instruction)
{
    return instruction->flow != FLOW_IN_PLACE &&
           (!instruction->is_relative ||
            (has_ordinary_address(&instruction->operands[0]) &&
             !(instruction->is_lea &&
               opens_restartable_sequence(instruction->address,
                                          instruction->operands[0].displacement))));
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

void block_emit(struct translator *translator, struct block *block, const uint8_t *bytes,
                size_t size, bool is_generated)
{
    struct builder builder = {.translator = translator, .block = block, .lent = GPR_NONE};
    block->code = translator->hot.at;
    size = translate_bytes(&builder, bytes, size, is_generated);
    if (is_generated)
        block->code = generated_emit_check(&builder, block->code, bytes, size);
}

void block_translate_in_call_out(struct translator *translator, struct block *block)
{
    vectors_save(translator->machine.xsave);
    block_translate(translator, block);
    vectors_restore(translator->machine.xsave);
}

/* Every block ends in a jump, so it has room for one. */
void block_divert(struct translator *translator, struct block *block)
{
    uint8_t *place = emit_jump(&(struct code){block->code}, ALWAYS, translator->cold.at);
    emit_request(translator,
                 (struct request){.kind = REQUEST_LINK, .address = block->address, .place = place},
                 runtime_call_out);
}

void link_request(uint8_t *place, const uint8_t *code)
{
    retarget(place, code);
}
