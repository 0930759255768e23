#include "arch/x86_64/hooks/plan.h"

#include <Zydis/Zydis.h>

static bool is_movable(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_CET: /* endbr64 marks where indirect branches land */
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_NOP: /* padding is followed by a target, perhaps of a jump table */
    case ZYDIS_CATEGORY_WIDENOP:
        return false;
    default:
        return !instruction->raw.imm[0].is_relative && instruction->mnemonic != ZYDIS_MNEMONIC_UD2;
    }
}

static bool falls_through(const ZydisDecodedInstruction *instruction)
{
    return instruction->meta.category != ZYDIS_CATEGORY_RET &&
           instruction->meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
           instruction->meta.category != ZYDIS_CATEGORY_CALL &&
           instruction->mnemonic != ZYDIS_MNEMONIC_HLT &&
           instruction->mnemonic != ZYDIS_MNEMONIC_UD2;
}

static void note_instruction(struct function_map *map, size_t at, size_t limit,
                             const ZydisDecodedInstruction *instruction)
{
    struct code_byte *byte = &map->bytes[at];
    byte->length = instruction->length;
    byte->is_syscall = instruction->mnemonic == ZYDIS_MNEMONIC_SYSCALL && instruction->length == 2;
    byte->movable = is_movable(instruction);
    byte->returns = instruction->mnemonic == ZYDIS_MNEMONIC_RET;
    if (instruction->raw.imm[0].is_relative) {
        size_t target = at + instruction->length + instruction->raw.imm[0].value.s;
        if (target < limit)
            map->bytes[target].branch_target = true;
    } else if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        byte->fixup = instruction->raw.disp.offset;
    }
}

void function_map_decode(struct function_map *map, const struct elf_function *function,
                         uintptr_t code_end)
{
    uintptr_t start = function->code.start;
    size_t size = MIN(function->code.end - start, FUNCTION_SIZE_LIMIT);
    /* clone's unwind rules end just before its system call, since the child has no caller. */
    size_t limit = MIN(size + FUNCTION_OVERRUN, MIN(function->next_start, code_end) - start);
    memset(map->bytes, 0, (limit + INSTRUCTION_MAX_LENGTH) * sizeof *map->bytes);

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t at = 0;
    for (bool reached = true; at < limit && (at < size || reached);) {
        ZydisDecodedInstruction instruction;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, (const void *)(start + at),
                                                        limit - at, &instruction)))
            break;
        note_instruction(map, at, limit, &instruction);
        reached = falls_through(&instruction);
        at += instruction.length;
    }
    map->decoded = (struct address_range){start, start + at};
}
