/* Maps a bytecode offset to a line number. CPython has had three formats of line table. */
#pragma once

#include "stack/python_layout.h"
#include "stack/python_memory.h"

/* `position` is in bytes. An instruction that has no line gets that of the one before. */
int32_t python_line(struct python_memory *memory, const struct python_layout *layout,
                    const char *code, int64_t position);
