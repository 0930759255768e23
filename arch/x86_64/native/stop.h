#pragma once

#include <sys/user.h>

#define CALL_INSTRUCTION "\x0f\x05"
#define CALL_INSTRUCTION_SIZE 2

struct stop_registers {
    struct user_regs_struct user;
};
