/* The pieces that blocks are made of. */
#include "arch/aarch64/translate/builder.h"

/* Neighbours go in pairs. */
static void emit_move_registers(struct code *code, enum transfer how, uint32_t registers)
{
    const uint32_t stp = 0xa9000000, loads = LOAD_64 ^ STORE_64;
    while (registers) {
        enum gpr reg = __builtin_ctz(registers);
        size_t place = place_of_register(reg);
        if (bit_of(registers, reg + 1))
            emit_with_registers(code, stp | (how & loads) | place / 8 << 15 | (reg + 1) << FIELD_T2,
                                reg, GPR_MACHINE, 0);
        else
            emit_transfer(code, how, reg, GPR_MACHINE, place);
        registers &= ~(3U << reg);
    }
}

void builder_borrow(struct builder *builder, enum gpr *registers, size_t count)
{
    uint32_t taken = builder->named;
    for (size_t i = 0; i < count; i++)
        registers[i] = take_spare_register(&taken);
    builder->borrowed = taken & ~builder->named;
    emit_move_registers(builder->hot, STORE_64, builder->borrowed);
}

void emit_restore(const struct builder *builder)
{
    emit_move_registers(builder->hot, LOAD_64, builder->borrowed);
}

void builder_give_back(struct builder *builder)
{
    emit_restore(builder);
    builder->borrowed = 0;
}

enum gpr emit_fetch(const struct builder *builder, enum gpr wanted, enum gpr spare)
{
    if (wanted != GPR_MACHINE)
        return wanted;
    emit_transfer(builder->hot, LOAD_64, spare, GPR_MACHINE, place_of_register(wanted));
    return spare;
}

size_t emit_near(struct code *code, enum gpr to, const void *address)
{
    const uint32_t adrp = 0x90000000, bits = 12;
    uint32_t pages = ((uintptr_t)address >> bits) - ((uintptr_t)code->at >> bits);
    emit(code, adrp | bits_of(pages, 0, 2) << 29 | bits_of(pages, 2, 19) << 5 | to);
    return bits_of((uintptr_t)address, 0, bits);
}

void emit_find_machine(const struct translator *translator, struct code *code)
{
    emit_near(code, GPR_MACHINE, &translator->machine);
}

void builder_note_origin(const struct builder *builder, const struct site *counted_at)
{
    struct translator *translator = builder->translator;
    struct origin *origin =
        cache_add_origin(translator, builder->block, builder->instruction.address);
    origin->borrowed = builder->borrowed | 1U << GPR_MACHINE;
    origin->state = counted_at ? ORIGIN_COUNTED : ORIGIN_PLAIN;
    origin->site = counted_at ? counted_at - translator->tables->sites : 0;
}

/* A pair that faults may have loaded its first half, unless that would overwrite its base. */
static uint32_t emit_save_base(const struct builder *builder)
{
    uint32_t word = builder->instruction.word;
    enum gpr base = register_in(word, FIELD_N);
    if ((word & 0x3e400000) != 0x28400000 || base == GPR_SP || base == GPR_MACHINE ||
        (register_in(word, FIELD_T) != base && register_in(word, FIELD_T2) != base))
        return 0;
    emit_move_registers(builder->hot, STORE_64, 1U << base);
    return 1U << base;
}

void builder_run(struct builder *builder, enum gpr address, enum gpr keeper,
                 const struct site *counted_at)
{
    struct code *hot = builder->hot;
    bool swaps = bit_of(builder->named, GPR_MACHINE);
    uint32_t base = address == GPR_NONE ? 0 : emit_save_base(builder);
    if (swaps) {
        emit_move(hot, keeper, GPR_MACHINE);
        emit_fetch(builder, GPR_MACHINE, GPR_MACHINE);
    }
    builder->borrowed |= base;
    builder_note_origin(builder, counted_at);
    builder->borrowed &= ~base;
    if (builder->prefix)
        emit(hot, builder->prefix);
    if (address == GPR_NONE)
        emit(hot, builder->instruction.word);
    else
        emit_redirected(hot, &builder->instruction, address);
    if (swaps) {
        emit_transfer(hot, STORE_64, GPR_MACHINE, keeper, place_of_register(GPR_MACHINE));
        emit_move(hot, GPR_MACHINE, keeper);
    }
}

struct request *emit_exit(struct translator *translator, struct code *from, struct request request)
{
    struct tables *tables = translator->tables;
    struct code *cold = &translator->cold;
    request.place = emit_branch(from, ALWAYS, cold->at);
    emit_find_machine(translator, cold);
    emit_move_registers(cold, STORE_64, 1U << GPR_LINK);
    emit_constant(cold, GPR_LINK, tables->request_count);
    emit_branch(cold, ALWAYS, cache_routine(translator, runtime_call_out));
    tables->requests[tables->request_count] = request;
    return &tables->requests[tables->request_count++];
}

void emit_exit_to(const struct builder *builder, enum request_kind kind, uint64_t address)
{
    emit_exit(builder->translator, builder->hot,
              (struct request){.kind = kind, .address = address});
}
