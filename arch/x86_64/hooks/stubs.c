#include "arch/x86_64/hooks/plan.h"

#include "arch/hooks.h"
#include "arch/shared/stub_areas.h"
#include "common/raw_memory.h"
#include "common/seccomp.h"

/* Labels in entry.S. Between the first two, a signal must wait as if it were held. */
extern const char hook_entry[], hook_entry_holding[], hook_after_native[];

/* Takes the place of an area's first stub. */
struct area_header {
    const void *entry;
    const void *after_native;
};

static void emit_entry(struct code *code, const uint8_t *stub, const void *const *pointer)
{
    emit_with_word(code, OP_LOAD_ADDRESS, GPR_R11, stub + STUB_CORE);
    EMIT(code, 0xff, 0x25); /* jmp *pointer(%rip) */
    emit_distance(code, pointer, 0);
}

static void emit_moved(struct code *code, const uint8_t *from, size_t size, size_t fixup)
{
    uint8_t *to = code->at;
    emit_bytes(code, from, size);
    if (fixup) {
        int32_t distance;
        memcpy(&distance, from + fixup, sizeof distance);
        retarget(to + fixup, from + fixup + sizeof distance + distance);
    }
}

static void build_stub(uint8_t *stub, const struct area_header *header, const uint8_t *instruction,
                       const struct hook_site *site)
{
    const uint8_t *next = instruction + SYSCALL_INSTRUCTION_SIZE;
    struct code code = {stub + STUB_ENTER - site->before};
    *(int32_t *)(stub + STUB_CORE) = next - (stub + STUB_CORE);
    emit_moved(&code, instruction - site->before, site->before, site->before_fixup);
    emit_entry(&code, stub, &header->entry);
    emit_bytes(&code, instruction, SYSCALL_INSTRUCTION_SIZE);
    emit_entry(&code, stub, &header->after_native);
    emit_moved(&code, next, site->after, site->after_fixup);
    emit_jump(&code, ALWAYS, next + site->after);
}

static uintptr_t instruction_of(uintptr_t stub)
{
    return stub + STUB_CORE + *(const int32_t *)(stub + STUB_CORE) - SYSCALL_INSTRUCTION_SIZE;
}

static void patch_sites(uintptr_t module_start, struct hook_plan *plan, const uint8_t *stubs,
                        bool (*may_trap)(void))
{
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct hook_site *site = &plan->sites[i];
        uint8_t *window = (uint8_t *)module_start + site->offset - site->before;
        if (site->before || site->after)
            emit_jump(&(struct code){window}, ALWAYS,
                      stubs + (i + 1) * STUB_SIZE + STUB_ENTER - site->before);
        else if (may_trap())
            *window = BREAKPOINT;
        else
            plan->unhooked++;
    }
}

/* Copying the pages is most of the shim's start-up. It costs less in batches than fault
 * by fault. */
static void copy_pages_ahead(uintptr_t module_start, const struct hook_plan *plan)
{
    for (uint32_t i = 0; i < plan->count;) {
        uintptr_t first = page_down(plan->sites[i].offset), end = first + page_size();
        for (; i < plan->count && plan->sites[i].offset < end + page_size(); i++)
            end = page_down(plan->sites[i].offset) + page_size();
        raw_syscall(SYS_madvise, module_start + first, end - first, RAW_POPULATE_WRITE);
    }
}

static bool build_stubs(uint8_t *stubs, uintptr_t module_start, const struct hook_plan *plan)
{
    struct area_header *header = (struct area_header *)stubs;
    *header = (struct area_header){hook_entry, hook_after_native};
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct hook_site *site = &plan->sites[i];
        if (site->checksum != hook_site_checksum(module_start, site))
            return false;
        build_stub(stubs + (i + 1) * STUB_SIZE, header,
                   (const uint8_t *)module_start + site->offset, site);
    }
    return true;
}

bool stubs_install(const struct elf_image *image, struct hook_plan *plan, bool (*may_trap)(void))
{
    if (!plan->count)
        return true;
    struct address_range module = elf_image_span(image);
    size_t used = (plan->count + 1) * STUB_SIZE, size = page_up(used);
    uint8_t *stubs = stub_area_is_free() && !(barred_uses & USE_PATCHING)
                         ? stub_area_allocate(module, module, size, INT32_MAX)
                         : NULL;
    if (!stubs)
        return false;

    bool ready = protect_code(image, PROT_WRITE);
    if (ready) {
        copy_pages_ahead(module.start, plan);
        ready = build_stubs(stubs, module.start, plan) &&
                raw_syscall(SYS_mprotect, stubs, size, PROT_READ | PROT_EXEC) == 0;
    }
    if (ready) {
        stub_area_publish(module, stubs, used);
        patch_sites(module.start, plan, stubs, may_trap);
    } else {
        raw_free(stubs, size);
    }
    protect_code(image, 0);
    return ready;
}

static bool is_in_stub(uintptr_t address)
{
    uintptr_t start = stub_area_start(address);
    return start && address >= start + STUB_SIZE;
}

uintptr_t hooks_after_breakpoint(uintptr_t address)
{
    struct address_range stubs = stub_area_of_module(address);
    for (uintptr_t stub = stubs.start + STUB_SIZE; stub < stubs.end; stub += STUB_SIZE)
        if (instruction_of(stub) == address)
            return stub + STUB_ENTER;
    return 0;
}

bool hooks_are_entering(uintptr_t instruction)
{
    if (is_in_stub(instruction))
        return instruction % STUB_SIZE < STUB_NATIVE;
    return instruction >= (uintptr_t)hook_entry && instruction < (uintptr_t)hook_entry_holding;
}

static uintptr_t original_instruction(uintptr_t instruction)
{
    if (!is_in_stub(instruction))
        return instruction;
    size_t at = instruction % STUB_SIZE;
    uintptr_t original = instruction_of(instruction - at);
    if (at <= STUB_NATIVE)
        return at < STUB_ENTER ? original - (STUB_ENTER - at) : original;
    return original + SYSCALL_INSTRUCTION_SIZE + (at > STUB_RESUME ? at - STUB_RESUME : 0);
}

void hooks_show_original(ucontext_t *context)
{
    context_resume_at(context, original_instruction(context_instruction(context)));
}

void hook_frame_show(const struct hook_frame *frame, bool completed, ucontext_t *context)
{
    const struct frame_state state = hook_frame_state(frame);
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = completed ? frame->return_address : state.address;
    registers[REG_RSP] = state.stack_pointer;
    registers[REG_RBX] = frame->rbx;
    registers[REG_RBP] = frame->rbp;
    registers[REG_R12] = frame->r12;
    registers[REG_R13] = frame->r13;
    registers[REG_R14] = frame->r14;
    registers[REG_R15] = frame->r15;
}
