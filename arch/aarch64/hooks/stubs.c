/* A branch is as long as an `svc`, so each is replaced where it stands and nothing has to move. */
#include "arch/aarch64/hooks/sites.h"
#include "arch/aarch64/hooks/stub.h"
#include "arch/hooks.h"
#include "arch/shared/stub_areas.h"
#include "common/raw_memory.h"
#include "common/seccomp.h"

static const uint32_t BRANCH = 0x14000000, BRANCH_AND_LINK = 0x94000000;
static const uintptr_t BRANCH_REACH = 128 << 20;

/* Labels in entry.S. Between the first two, a signal must wait as if it were held. */
extern const char hook_entry[], hook_entry_holding[], hook_entry_end[], hook_after_native[];
extern const uint32_t far_jump_pattern[2];

struct stub {
    uint32_t code[STUB_RETURN_ADDRESS / sizeof(uint32_t)];
    uint32_t *return_address;
};
_Static_assert(sizeof(struct stub) == STUB_SIZE, "entry.S lays it out");
extern const struct stub stub_pattern;

/* Takes the place of an area's first stub. */
struct area_header {
    struct far_jump {
        uint32_t code[2];
        const void *target;
    } entry, after_native;
};

/* A breakpoint where the branch would not reach. */
static uint32_t branch(uint32_t kind, const void *from, const void *to)
{
    uintptr_t distance = (uintptr_t)to - (uintptr_t)from;
    return distance + BRANCH_REACH < 2 * BRANCH_REACH
               ? kind | distance % (2 * BRANCH_REACH) / sizeof(uint32_t)
               : BREAKPOINT_INSTRUCTION_WORD;
}

static uint32_t *place_in(struct stub *stub, size_t place)
{
    return &stub->code[place / sizeof(uint32_t)];
}

static void build_stub(struct stub *stub, const struct area_header *header, uint32_t *site)
{
    uint32_t *enter = place_in(stub, STUB_ENTERED) - 1, *after = place_in(stub, STUB_RESUME) - 1;
    *stub = stub_pattern;
    stub->return_address = site + 1;
    *enter = branch(BRANCH_AND_LINK, enter, &header->entry);
    *after = branch(BRANCH_AND_LINK, after, &header->after_native);
    *place_in(stub, STUB_BACK) = branch(BRANCH, place_in(stub, STUB_BACK), site + 1);
}

static bool build_stubs(struct stub *stubs, uint32_t *const *sites, size_t count)
{
    struct area_header *header = (struct area_header *)stubs;
    *header = (struct area_header){{{far_jump_pattern[0], far_jump_pattern[1]}, hook_entry},
                                   {{far_jump_pattern[0], far_jump_pattern[1]}, hook_after_native}};
    for (size_t i = 0; i < count; i++)
        build_stub(&stubs[i + 1], header, sites[i]);
    __builtin___clear_cache((char *)stubs, (char *)&stubs[count + 1]);
    return raw_syscall(SYS_mprotect, stubs, (count + 1) * STUB_SIZE, PROT_READ | PROT_EXEC) == 0;
}

static bool patch_site(struct stub *stub, bool (*may_trap)(void))
{
    uint32_t *site = stub->return_address - 1, there = branch(BRANCH, site, stub);
    if ((there == BREAKPOINT_INSTRUCTION_WORD ||
         *place_in(stub, STUB_BACK) == BREAKPOINT_INSTRUCTION_WORD) &&
        !may_trap())
        return false;
    *site = there;
    __builtin___clear_cache((char *)site, (char *)(site + 1));
    return true;
}

/* The loader has asked for that with such a module, and it must stay so. */
static int branch_target_protection(const struct elf_image *image)
{
    const uint32_t feature_property = 0xc0000000, has_targets = 1;
    const unsigned long processor_checks_targets = 1 << 17;
    const int protection = 0x10; /* PROT_BTI */
    size_t size;
    const uint32_t *property = elf_image_note(image, "GNU", NT_GNU_PROPERTY_TYPE_0, &size);
    if (!property || !(getauxval(AT_HWCAP2) & processor_checks_targets))
        return 0;
    for (size_t at = 0; at + 3 <= size / sizeof *property;
         at += 2 + roundup((size_t)property[at + 1], 8) / sizeof *property)
        if (property[at] == feature_property && property[at + 2] & has_targets)
            return protection;
    return 0;
}

static bool install(const struct elf_image *image, uint32_t *const *sites, size_t count,
                    bool (*may_trap)(void))
{
    struct address_range code = {(uintptr_t)sites[0], (uintptr_t)(sites[count - 1] + 1)};
    size_t size = (count + 1) * STUB_SIZE;
    if (barred_uses & USE_PATCHING || !stub_area_is_free())
        return false;
    struct stub *stubs =
        stub_area_allocate(elf_image_span(image), code, size, BRANCH_REACH) ?: raw_allocate(size);
    if (!stubs)
        return false;
    int kept = branch_target_protection(image);
    bool is_ready = build_stubs(stubs, sites, count) && protect_code(image, kept | PROT_WRITE);
    if (is_ready)
        stub_area_publish(elf_image_span(image), stubs, size);
    else
        raw_free(stubs, size);
    size_t hooked = 0;
    for (size_t i = 0; is_ready && i < count; i++)
        hooked += patch_site(&stubs[i + 1], may_trap);
    protect_code(image, kept);
    return hooked == count;
}

/* Nothing is decoded, so there is nothing worth keeping for the next process. */
bool hooks_install(const struct elf_image *image, UNUSED const char *cache,
                   UNUSED uint64_t identity, bool (*may_trap)(void))
{
    static uint32_t *sites[16 << 10]; /* the loader takes in one module at a time */
    size_t count = 0;
    uint32_t *site = hook_site_from(image, 0);
    for (; site && count < COUNT_OF(sites); site = hook_site_from(image, (uintptr_t)(site + 1)))
        sites[count++] = site;
    return !count || (install(image, sites, count, may_trap) && !site);
}

/* A site's number is known only by decoding, so none is put off. */
bool hooks_install_most(const struct elf_image *image, const char *cache, uint64_t identity,
                        bool (*may_trap)(void))
{
    return hooks_install(image, cache, identity, may_trap);
}

bool hooks_install_rest(void)
{
    return true;
}

/* The first of an area is its header, which has no return address. */
static const struct stub *stub_at(uintptr_t address)
{
    uintptr_t start = stub_area_start(address);
    return start ? (const struct stub *)start + (address - start) / STUB_SIZE : NULL;
}

uintptr_t hooks_after_breakpoint(uintptr_t address)
{
    const struct stub *own = stub_at(address);
    if (own)
        return (uintptr_t)own->return_address;
    struct address_range stubs = stub_area_of_module(address);
    for (uintptr_t stub = stubs.start + STUB_SIZE; stub < stubs.end; stub += STUB_SIZE)
        if ((uintptr_t)(((const struct stub *)stub)->return_address - 1) == address)
            return stub;
    return 0;
}

bool hooks_are_entering(uintptr_t instruction)
{
    const struct stub *stub = stub_at(instruction);
    if (!stub)
        return instruction >= (uintptr_t)hook_entry && instruction < (uintptr_t)hook_entry_holding;
    return instruction - (uintptr_t)stub <
           (stub->return_address ? STUB_ENTERED : offsetof(struct area_header, after_native));
}

void hooks_show_original(ucontext_t *context)
{
    mcontext_t *shown = &context->uc_mcontext;
    const size_t step = sizeof(uint32_t);
    bool is_returning = shown->pc == (uintptr_t)hook_entry_end - step;
    uintptr_t instruction = is_returning ? shown->regs[30] : shown->pc;
    const struct stub *stub = stub_at(instruction);
    if (!stub || !stub->return_address)
        return;
    size_t place = instruction - (uintptr_t)stub;
    bool has_pushed =
        place && place != STUB_NATIVE && place != STUB_NATIVE + step && place != STUB_BACK;
    bool is_done = place == STUB_ENTERED ? !shown->regs[16] : place > STUB_NATIVE;
    if (has_pushed) {
        shown->regs[30] = ((const uint64_t *)shown->sp)[1];
        shown->sp += 2 * sizeof(uint64_t);
    }
    shown->pc = (uintptr_t)(stub->return_address - !is_done);
}

void hook_frame_show(const struct hook_frame *frame, bool completed, ucontext_t *context)
{
    mcontext_t *shown = &context->uc_mcontext;
    memcpy(&shown->regs[19], frame->x19_to_x28, sizeof frame->x19_to_x28);
    shown->regs[29] = frame->frame_pointer;
    shown->regs[30] = frame->link;
    shown->sp = frame->stack_pointer;
    shown->pc = completed ? frame->return_address : hook_frame_state(frame).address;
}
