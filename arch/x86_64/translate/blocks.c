/* Most instructions are copied as they are. If one then meets a guard, it becomes a site. */
#include "arch/x86_64/translate/blocks.h"

#include "tracer/loads/guards/guards.h"

#include <linux/rseq.h>

void builder_note_origin(struct builder *builder, enum gpr borrowed, enum origin_state state)
{
    struct translator *translator = builder->translator;
    struct tables *tables = translator->tables;
    tables->origins[tables->origin_count++] = (struct origin){
        .code = translator->hot.at - translator->code,
        .block = builder->block - tables->blocks,
        .distance = builder->instruction.address - builder->block->address,
        .borrowed = borrowed,
        .state = state,
        .site = builder->site,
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

void emit_save_flags(struct translator *translator)
{
    EMIT(&translator->hot, 0x9f, 0x0f, 0x90, 0xc0, 0x66, 0x89, 0x05); /* lahf; seto al; mov [], ax */
    emit_distance(&translator->hot, &translator->machine.saved_flags, 0);
}

void emit_restore_flags(struct translator *translator)
{
    EMIT(&translator->hot, 0x0f, 0xb7, 0x05); /* movzx eax, word [] */
    emit_distance(&translator->hot, &translator->machine.saved_flags, 0);
    EMIT(&translator->hot, 0x04, 0x7f, 0x9e); /* add al, 0x7f; sahf */
}

static void copy_relative(struct builder *builder)
{
    struct translator *translator = builder->translator;
    const struct instruction *instruction = &builder->instruction;
    uint64_t address = instruction->operands[0].displacement;
    int64_t distance = address - ((uintptr_t)translator->hot.at + instruction->length);
    if (distance == (int32_t)distance) {
        size_t after = instruction->length - instruction->layout.address_end;
        builder_note_origin(builder, GPR_NONE, ORIGIN_PLAIN);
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
        builder_note_origin(builder, spare, ORIGIN_PLAIN);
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
    if (site_is_for(site, instruction))
        return translate_site(builder, site);
    if (!can_be_moved(instruction))
        return emit_leave(builder->translator, instruction->address);
    if (instruction->flow != FLOW_NEXT)
        return translate_branch(builder);
    if (instruction->is_relative) {
        copy_relative(builder);
    } else {
        builder_note_origin(builder, GPR_NONE, ORIGIN_PLAIN);
        emit_bytes(&builder->translator->hot, instruction->bytes, instruction->length);
    }
    return true;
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
            emit_leave(builder->translator, start + done);
            return MIN(done + 1, size);
        }
        done += builder->instruction.length;
        if (!translate_instruction(builder))
            return done;
        if (is_generated && generated_block_ends_after(&builder->instruction))
            break;
    }
    emit_exit(builder->translator, ALWAYS,
              (struct request){.kind = REQUEST_LINK, .address = start + done});
    return done;
}

void block_translate(struct translator *translator, struct block *block)
{
    struct builder builder = {.translator = translator, .block = block};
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
        generated_emit_check(&builder, bytes, translate_bytes(&builder, bytes, size, true));
        return;
    }
    block->changes = MOST_CHANGES;
    emit_leave(translator, block->address);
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
