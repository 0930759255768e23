/* The places in a stub, which takes the place of one `svc`. entry.S has its code. */
#pragma once

#define STUB_ENTERED 8
#define STUB_NATIVE 16
#define STUB_RESUME 28
#define STUB_BACK 32
#define STUB_RETURN_ADDRESS 40
#define STUB_SIZE 48
