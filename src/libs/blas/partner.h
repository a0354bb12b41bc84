/* cuBLAS does most of its work in a cuBLASLt of the same release. */
#pragma once

#include "loader/release.h"

/* An address inside the cuBLASLt of this cuBLAS function's major version. NULL where none is
 * loaded. */
const void *partner_of(const void *cublas_function);

/* The cuBLASLt that a cuBLAS needs. Its major is 0 where none is loaded. */
struct release release_of_partner(const struct release *cublas);
