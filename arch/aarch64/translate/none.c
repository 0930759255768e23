/* Nothing is translated on this processor yet, so every load is stepped. */
#include "arch/translator.h"

struct translator *translator_create(UNUSED struct stepper *stepper,
                                     UNUSED const ucontext_t *context)
{
    return NULL;
}

#define NEVER_CALLED(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
__asm__(".text\n" NEVER_CALLED(translator_destroy) NEVER_CALLED(translator_enter)
            NEVER_CALLED(translator_is_inside) NEVER_CALLED(translator_finish_leaving)
                NEVER_CALLED(translator_undo_fault) NEVER_CALLED(translator_has_left)
                    NEVER_CALLED(translator_invalidate) "udf #0");
