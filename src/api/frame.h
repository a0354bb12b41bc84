/* A call's arguments where the calling convention left them. Shared with assembly. */
#pragma once

#if defined(__x86_64__)
#define INTEGER_REGISTERS 6
#define COMPLEX_FLOAT_WORDS 1
#elif defined(__aarch64__)
#define INTEGER_REGISTERS 8
#define COMPLEX_FLOAT_WORDS 2 /* each part has a register of its own */
#else
#error "cuwhy's entry and forwarding code is written for x86-64 and aarch64"
#endif

/* Indices of 64-bit words. The entry code spills the registers just below the caller's stack
 * arguments, so that every argument is a word of one array. */
#define FRAME_RESULT 0 /* an integer register, two floating-point ones and padding */
#define FRAME_FLOATS 4
#define FRAME_INTEGERS 8
#define FRAME_LINK (FRAME_INTEGERS + INTEGER_REGISTERS)
#define FRAME_RETURN_ADDRESS (FRAME_LINK + 1)
#define FRAME_STACK (FRAME_LINK + 2)
#define FRAME_LIMIT 40
