#include "arch/x86_64/hooks/plan.h"

#include "arch/hooks.h"
#include "common/raw_memory.h"
#include "common/seccomp.h"

enum {
    AREA_LIMIT = 512,
    PLACEMENT_TRIES = 64,
    PLACEMENT_STEP = 16 << 20,
};

/* Labels in entry.S. Between the first two, a signal must wait as if it were held. */
extern const char hook_entry[], hook_entry_holding[], hook_after_native[];

/* Takes the place of an area's first stub. */
struct area_header {
    const void *entry;
    const void *after_native;
};

/* A slot is free while its `stubs` is empty. The loader's lock keeps writers apart. */
static struct area {
    struct address_range stubs;
    struct address_range module;
} areas[AREA_LIMIT];
static size_t areas_used;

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

static bool within_reach(uintptr_t start, size_t size, struct address_range module)
{
    return MAX(start + size, module.end) - MIN(start, module.start) < INT32_MAX;
}

/* Where the kernel's own choice is too far, look below the module: a heap may grow above it. */
static uint8_t *allocate_near(struct address_range module, size_t size)
{
    uintptr_t hint = 0;
    for (int tries = 0; tries < PLACEMENT_TRIES; tries++) {
        long area = raw_syscall(SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (raw_failed(area))
            return NULL;
        if (within_reach(area, size, module))
            return (uint8_t *)area;
        raw_free((void *)area, size);
        hint = hint ? hint - PLACEMENT_STEP : module.start - size;
    }
    return NULL;
}

static bool protect_code(const struct elf_image *image, bool writable)
{
    bool done = true;
    FOR_EACH_SEGMENT(segment, image) {
        if (!segment_is_code(segment) || segment->p_flags & PF_W)
            continue;
        struct address_range code = elf_segment_range(image, segment);
        done &= raw_syscall(SYS_mprotect, page_down(code.start), code.end - page_down(code.start),
                            PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0)) == 0;
    }
    return done;
}

static struct area *free_area(void)
{
    for (size_t i = 0; i < areas_used; i++)
        if (!areas[i].stubs.end)
            return &areas[i];
    return areas_used < AREA_LIMIT ? &areas[areas_used++] : NULL;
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
    struct area *area = free_area();
    uint8_t *stubs = area && !(barred_uses & USE_PATCHING) ? allocate_near(module, size) : NULL;
    if (!stubs)
        return false;

    bool ready = protect_code(image, true);
    if (ready) {
        copy_pages_ahead(module.start, plan);
        ready = build_stubs(stubs, module.start, plan) &&
                raw_syscall(SYS_mprotect, stubs, size, PROT_READ | PROT_EXEC) == 0;
    }
    if (ready) {
        area->module = module;
        area->stubs.start = (uintptr_t)stubs;
        __atomic_store_n(&area->stubs.end, (uintptr_t)stubs + used, __ATOMIC_RELEASE);
        patch_sites(module.start, plan, stubs, may_trap);
    } else {
        raw_free(stubs, size);
    }
    protect_code(image, false);
    return ready;
}

void hooks_forget(uintptr_t start, size_t size)
{
    FOR_EACH_IN(area, areas, areas_used) {
        struct address_range stubs = area->stubs;
        if (stubs.end && area->module.start >= start && area->module.end <= page_up(start + size)) {
            __atomic_store_n(&area->stubs.end, 0, __ATOMIC_RELEASE);
            raw_free((void *)stubs.start, stubs.end - stubs.start);
        }
    }
}

static bool is_in_stub(uintptr_t address)
{
    FOR_EACH_IN(area, areas, areas_used)
        if (address < __atomic_load_n(&area->stubs.end, __ATOMIC_ACQUIRE) &&
            address >= area->stubs.start + STUB_SIZE)
            return true;
    return false;
}

uintptr_t hooks_after_breakpoint(uintptr_t address)
{
    FOR_EACH_IN(area, areas, areas_used) {
        uintptr_t end = __atomic_load_n(&area->stubs.end, __ATOMIC_ACQUIRE);
        if (!range_holds(area->module, address))
            continue;
        for (uintptr_t stub = area->stubs.start + STUB_SIZE; stub < end; stub += STUB_SIZE)
            if (instruction_of(stub) == address)
                return stub + STUB_ENTER;
    }
    return 0;
}

bool hooks_are_entering(uintptr_t instruction)
{
    if (is_in_stub(instruction))
        return instruction % STUB_SIZE < STUB_NATIVE;
    return instruction >= (uintptr_t)hook_entry && instruction < (uintptr_t)hook_entry_holding;
}

uintptr_t hooks_original_instruction(uintptr_t instruction)
{
    if (!is_in_stub(instruction))
        return instruction;
    size_t at = instruction % STUB_SIZE;
    uintptr_t original = instruction_of(instruction - at);
    if (at <= STUB_NATIVE)
        return at < STUB_ENTER ? original - (STUB_ENTER - at) : original;
    return original + SYSCALL_INSTRUCTION_SIZE + (at > STUB_RESUME ? at - STUB_RESUME : 0);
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
