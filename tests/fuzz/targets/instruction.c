/* Any bytes decode without a crash, and a redirected copy is the same access at another address. */
#include <stdint.h>
#include <stdlib.h>

#ifdef __x86_64__
#include "arch/x86_64/decode/accesses.h"
#include "arch/x86_64/decode/emit.h"

#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_copy(const struct instruction *original)
{
    struct instruction copy;
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    enum gpr spare = redirect_spare_register(original);
    require(spare != GPR_NONE);
    size_t length = redirect_copy(original, spare, bytes);
    require(instruction_decode(&copy, 0, bytes, length) == DECODE_DONE && copy.length == length);
    require(copy.operand_count == original->operand_count && copy.repeat == original->repeat);
    require(copy.data_registers == original->data_registers);
    require(memcmp(&copy.lanes, &original->lanes, sizeof copy.lanes) == 0);
    for (size_t i = 0; i < copy.operand_count; i++) {
        const struct memory_operand *was = &original->operands[i], *is = &copy.operands[i];
        require(is->size == was->size && is->reads == was->reads && is->writes == was->writes);
        require(is->base == (was->addressing == ADDRESSING_IMPLIED ? was->base : spare));
        require(is->index == GPR_NONE && is->segment == SEGMENT_FLAT && !is->short_address);
    }
}

static void check(const uint8_t *data, size_t size)
{
    uint8_t xsave[2688];
    struct cpu_state state = {.xsave = xsave, .xsave_size = sizeof xsave};
    struct instruction instruction;
    struct memory_accesses list;
    if (instruction_decode(&instruction, 0, data, size) != DECODE_DONE)
        return;
    for (size_t i = 0; i < sizeof xsave; i++)
        xsave[i] = data[i % size];
    memcpy(state.registers, xsave, sizeof state.registers);
    accesses_of(&instruction, &state, &list);
    for (size_t i = 0; i < list.count; i++)
        require(list.items[i].size > 0);
    if (instruction.flow == FLOW_NEXT && instruction.operand_count &&
        instruction.lanes.rule != LANES_INDEXED)
        check_copy(&instruction);
}
#else
#define check(data, size) ((void)(data), (void)(size))
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(data, size);
    return 0;
}
