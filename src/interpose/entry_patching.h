#pragma once

/* A program that is linked with -lcublas_static calls cuBLAS directly, so there is no GOT entry to
 * patch. Under --fix or --check, this writes a jump to a thunk over each of that copy's entry
 * points, in the objects that it has not looked at yet. It does so only on x86-64. */
void patch_entry_points(void);
