/* Stores the calling thread's return addresses, innermost first, and returns how many. */
#pragma once

unsigned unwind(void **addresses, unsigned limit);
