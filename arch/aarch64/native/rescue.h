#pragma once

#define RESCUE_THREADS 4096
#define RESCUE_STUB_SIZE 8

#define RESCUE_REGISTERS 34
#define RESCUE_INSTRUCTION 32
#define RESCUE_STACK 31
#define RESCUE_RESULT 0
#define RESCUE_CALL_NUMBER 8
#define RESCUE_UNSEEN 7
#define RESCUE_REGISTERS_OF(context) ((uint64_t *)(context)->uc_mcontext.regs)
