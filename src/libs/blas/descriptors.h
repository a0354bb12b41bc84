/* cuBLASLt's opaque descriptors. */
#pragma once

#include "api/call.h"

/* Logs everything that they were given, so that `cuwhy repro` can make others like them. */
void descriptors_log(struct text *json, const struct call *call);

size_t descriptor_size(const struct parameter *parameter);
