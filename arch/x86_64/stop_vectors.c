/* Here a system call keeps every vector register, and a stop hides nothing. */
#include "arch/stop.h"

struct stop_vectors *stop_save_vectors(UNUSED pid_t tid)
{
    return NULL;
}

void stop_restore_vectors(UNUSED pid_t tid, UNUSED struct stop_vectors *saved)
{
}

bool stop_may_hide_restart(UNUSED const struct stop_registers *registers)
{
    return false;
}
