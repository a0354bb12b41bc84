#pragma once

/* Stores the calling thread's return addresses, innermost first, and returns how many. Unless it is
 * NULL, `stack_pointers` gets the stack pointer with which each address resumes. */
unsigned unwind(void **addresses, void **stack_pointers, unsigned limit);
