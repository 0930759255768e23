/* What a faulting instruction wanted of memory. */
#include "arch/context.h"

enum {
    SYNDROME_WRITE = 1 << 6,
    SYNDROME_CACHE_UPKEEP = 1 << 8, /* counts as a write, but needs only the right to read */
};

/* The first row that matches decides. */
static const struct {
    uint32_t mask, value;
    bool writes;
} KINDS[] = {
    {0xffffffe0, 0xd50b7420, true},  /* dc zva */
    {0x3f20fc00, 0x3820c000, false}, /* ldapr */
    {0x3f200c00, 0x38200000, true},  /* atomic operations */
    {0x3fa00000, 0x08a00000, true},  /* cas */
    {0xbfa00000, 0x08200000, true},  /* casp */
    {0x3b000000, 0x18000000, false}, /* literals */
    {0xff200400, 0xf8200400, false}, /* ldraa */
    {0x3e800000, 0x38800000, false}, /* loads that extend a sign */
    {0x3f800000, 0x19800000, false}, /* the same, with release consistency */
    {0x0a400000, 0x08000000, true},  /* all other stores */
    {0xfe000000, 0xe4000000, true},  /* SVE stores */
    {0xfe200000, 0xe0200000, true},  /* SME stores */
};

bool instruction_writes_memory(uint32_t instruction)
{
    FOR_EACH_IN(kind, KINDS, COUNT_OF(KINDS))
        if ((instruction & kind->mask) == kind->value)
            return kind->writes;
    return false;
}

void *context_record(const ucontext_t *context, uint32_t magic)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != magic)
        record = record->magic == EXTRA_MAGIC
                     ? (const void *)((const struct extra_context *)record)->datap
                     : (const void *)((const char *)record + record->size);
    return record->magic ? (void *)record : NULL;
}

int fault_access_of(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;
    if (saved->fault_address == saved->pc)
        return PROT_EXEC;
    const struct esr_context *syndrome = context_record(context, ESR_MAGIC);
    /* An emulator may leave that record out. */
    bool writes = syndrome
                      ? (syndrome->esr & (SYNDROME_WRITE | SYNDROME_CACHE_UPKEEP)) == SYNDROME_WRITE
                      : instruction_writes_memory(*(const uint32_t *)saved->pc);
    return writes ? PROT_WRITE : PROT_READ;
}
