/* Here a system call keeps every vector register, and a stop hides nothing. */
#include "arch/stop.h"

struct stop_vectors *stop_save_vectors(UNUSED pid_t tid)
{
    return NULL;
}

void stop_restore_vectors(UNUSED pid_t tid, UNUSED struct stop_vectors *saved)
{
}

bool stop_must_see_entry(UNUSED long number)
{
    return false;
}

void stop_guess_entry(UNUSED pid_t tid, UNUSED struct stop_registers *registers)
{
}

bool stop_may_hide_restart(UNUSED const struct stop_registers *registers)
{
    return false;
}
