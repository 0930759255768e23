#pragma once

#define RESCUE_THREADS 4096
#define RESCUE_STUB_SIZE 8

#define RESCUE_REGISTERS (REG_EFL + 1)
#define RESCUE_INSTRUCTION REG_RIP
#define RESCUE_STACK REG_RSP
#define RESCUE_RESULT REG_RAX
#define RESCUE_CALL_NUMBER REG_RAX
#define RESCUE_UNSEEN (-1)
#define RESCUE_REGISTERS_OF(context) ((uint64_t *)(context)->uc_mcontext.gregs)
