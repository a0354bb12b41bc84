/* A status such as CUDA_ERROR_ILLEGAL_ADDRESS covers many faults, and gives no address. libcuda
 * knows more: after a fault it reads the GPU's error registers with an ioctl. cuwhy overhears the
 * reply, and can then ask the same kernel object for the MMU's fault records, which only reads.
 *
 * CUDA documents none of this. The layouts are those of ctrl83dedebug.h in NVIDIA's
 * open-gpu-kernel-modules, and whatever does not fit them is reported as unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FAULT_PAGE_BYTES = 4096 };

enum fault_cause {
    CAUSE_UNKNOWN,
    CAUSE_NO_ERROR, /* the registers were read, and show no error of a warp or of the MMU */
    CAUSE_UNMAPPED,
    CAUSE_SHARED_RANGE,
    CAUSE_LOCAL_RANGE,
    CAUSE_STACK_OVERFLOW,
};

enum fault_access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE };

struct error_state {
    enum fault_cause cause;
    enum fault_access access; /* of CAUSE_UNMAPPED, like the page */
    bool has_page;
    uint64_t page;
};

/* Takes the place of ioctl in the driver alone, and changes nothing about the call. */
int error_state_ioctl(int descriptor, unsigned long request, void *argument);

/* Asks the kernel module at most once for each fault. */
struct error_state error_state_read(void);
