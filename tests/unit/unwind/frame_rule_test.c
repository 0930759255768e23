/* Our reading of the call-frame information, against libdw's, throughout real libraries. */
#include <criterion/criterion.h>

#if READSCOPE_CAN_RECORD
#include "analyzer/symbols/elf_file.h"
#include "arch/binaries.h"
#include "common/elf/elf.h"
#include "tracer/ptrace/process/module_copy.h"
#include "tracer/unwind/code_module.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    STEP = 7, /* any byte will do, since rules hold over ranges */
};

static int saved_frame_pointer_of(Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    if (dwarf_frame_register(frame, DWARF_FRAME_POINTER, room, &steps, &count))
        return INT_MAX;
    return count == 2 && steps[1].atom == DW_OP_plus_uconst ? (int)steps[1].number : 0;
}

/* Returns whether the rule is one that a walk follows by itself. */
static bool check_rule(Dwarf_CFI *frames, uint64_t address, struct frame_rule rule)
{
    g_autofree Dwarf_Frame *frame = NULL;
    bool is_described = dwarf_cfi_addrframe(frames, address, &frame) == 0;
    if (is_described == (rule.base == FRAME_GUESSED))
        cr_assert_fail("only one of the two has a rule at %#lx", address);
    if (rule.base != FRAME_FROM_STACK_POINTER && rule.base != FRAME_FROM_FRAME_POINTER)
        return false;
    Dwarf_Op *base;
    size_t count;
    if (dwarf_frame_cfa(frame, &base, &count) || count != 1 || base->atom != DW_OP_bregx ||
        base->number !=
            (rule.base == FRAME_FROM_STACK_POINTER ? DWARF_STACK_POINTER : DWARF_FRAME_POINTER) ||
        (int64_t)base->number2 != rule.size ||
        saved_frame_pointer_of(frame) != rule.saved_frame_pointer)
        cr_assert_fail("the rules differ at %#lx", address);
    return true;
}

static void check_library_of(const char *function)
{
    Dl_info where;
    cr_assert(dladdr(dlsym(RTLD_DEFAULT, function), &where));
    struct module_copy *copy = module_copy_open(where.dli_fname);
    struct code_module module = code_module_of(where.dli_fname, &copy->image, 0);
    g_autoptr(ElfFile) file = elf_file_open(where.dli_fname, NULL);
    Dwarf_CFI *frames = dwarf_getcfi_elf(file->elf);

    size_t followed = 0, odd = 0;
    for (uint64_t address = module.span.start; address < module.span.end; address += STEP) {
        struct frame_rule rule = frame_rule_at(&module, address);
        followed += check_rule(frames, address, rule);
        odd += rule.base == FRAME_ODD;
    }
    cr_expect_gt(followed, 10000);
    cr_expect_lt(odd, followed / 20);
    dwarf_cfi_end(frames);
    module_copy_release(copy);
}

Test(frame_rule, agrees_with_libdw_on_libc)
{
    check_library_of("gnu_get_libc_version");
}

Test(frame_rule, agrees_with_libdw_on_glib)
{
    check_library_of("g_array_new");
}
#endif
