/* Most instructions are copied as they are. If one then meets a guard, it becomes a site. */
#include "arch/x86_64/translate/blocks.h"

#include "tracer/loads/guards/guards.h"

#include <linux/rseq.h>

void builder_note_origin(struct builder *builder, enum gpr borrowed, bool checked)
{
    struct translator *translator = builder->translator;
    struct tables *tables = translator->tables;
    tables->origins[tables->origin_count++] = (struct origin){
        .code = translator->hot.at - translator->code,
        .block = builder->block - tables->blocks,
        .distance = builder->instruction.address - builder->block->address,
        .borrowed = borrowed,
        .checked = checked,
    };
}

struct request *emit_request(struct translator *translator, struct request request,
                             const uint8_t *routine)
{
    struct tables *tables = translator->tables;
    emit_set_number(&translator->cold, &translator->machine.request, tables->request_count);
    emit_jump(&translator->cold, ALWAYS, cache_routine(translator, routine));
    tables->requests[tables->request_count] = request;
    return &tables->requests[tables->request_count++];
}

void emit_exit(struct translator *translator, enum condition condition, struct request request)
{
    request.place = emit_jump(&translator->hot, condition, translator->cold.at);
    emit_request(translator, request, runtime_call_out);
}

bool emit_leave(struct translator *translator, uint64_t address)
{
    emit_exit(translator, ALWAYS, (struct request){.kind = REQUEST_LEAVE, .address = address});
    return false;
}

void emit_borrow(struct translator *translator, enum gpr reg)
{
    emit_with_word(&translator->hot, OP_STORE, reg, &translator->machine.program.registers[reg]);
}

void emit_give_back(struct translator *translator, enum gpr reg)
{
    emit_with_word(&translator->hot, OP_LOAD, reg, &translator->machine.program.registers[reg]);
}

static void copy_relative(struct builder *builder)
{
    struct translator *translator = builder->translator;
    const struct instruction *instruction = &builder->instruction;
    uint64_t address = instruction->operands[0].displacement;
    int64_t distance = address - ((uintptr_t)translator->hot.at + instruction->length);
    if (distance == (int32_t)distance) {
        size_t after = instruction->length - instruction->layout.address_end;
        builder_note_origin(builder, GPR_NONE, false);
        emit_bytes(&translator->hot, instruction->bytes, instruction->layout.modrm + 1);
        emit_distance(&translator->hot, (const void *)address, after);
        emit_bytes(&translator->hot, instruction->bytes + instruction->layout.address_end, after);
    } else if (instruction->is_lea && instruction->layout.encoding == ENCODING_REX &&
               instruction->bytes[instruction->layout.prefixes_end] & REX_WIDE) {
        emit_constant(&translator->hot, instruction->register_operand, address);
    } else {
        enum gpr spare = redirect_spare_register(instruction);
        emit_borrow(translator, spare);
        emit_constant(&translator->hot, spare, address);
        builder_note_origin(builder, spare, false);
        translator->hot.at += redirect_copy(instruction, spare, translator->hot.at);
        emit_give_back(translator, spare);
    }
}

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

static bool can_be_moved(const struct instruction *instruction)
{
    return instruction->flow != FLOW_IN_PLACE &&
           (!instruction->is_relative || (has_ordinary_address(&instruction->operands[0]) &&
                                          !opens_restartable_sequence(instruction)));
}

static bool translate_instruction(struct builder *builder)
{
    const struct instruction *instruction = &builder->instruction;
    struct site *site = cache_find_site(builder->translator, instruction->address);
    if (site)
        return translate_site(builder, site);
    if (!can_be_moved(instruction))
        return emit_leave(builder->translator, instruction->address);
    if (instruction->flow != FLOW_NEXT)
        return translate_branch(builder);
    if (instruction->is_relative) {
        copy_relative(builder);
    } else {
        builder_note_origin(builder, GPR_NONE, false);
        emit_bytes(&builder->translator->hot, instruction->bytes, instruction->length);
    }
    return true;
}

void block_translate(struct translator *translator, struct block *block)
{
    struct builder builder = {.translator = translator, .block = block};
    uint64_t address = block->address, end = address + code_map_size_at(address);
    block->code = translator->hot.at;
    for (size_t count = 0; count < BLOCK_INSTRUCTIONS; count++) {
        bool decoded = instruction_decode(&builder.instruction, address, (const void *)address,
                                          end - address) == DECODE_DONE;
        if (!(decoded ? translate_instruction(&builder) : emit_leave(translator, address)))
            return;
        address = instruction_end(&builder.instruction);
    }
    emit_exit(translator, ALWAYS, (struct request){.kind = REQUEST_LINK, .address = address});
}

/* Every block ends in a jump, so it has room for one. */
void block_give_up(struct translator *translator, struct block *block)
{
    if (!block->code)
        return;
    uint8_t *place = emit_jump(&(struct code){block->code}, ALWAYS, translator->cold.at);
    emit_request(translator,
                 (struct request){.kind = REQUEST_LINK, .address = block->address, .place = place},
                 runtime_call_out);
    cache_target(translator, block->address)->code = NULL;
    block->code = NULL;
}
