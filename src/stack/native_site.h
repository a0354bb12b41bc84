/* Call sites by native frames. A first visit unwinds, and notes where on the stack each return
 * address lies. Later visits only compare those words. */
#pragma once

#include "api/call.h"

uintptr_t native_site(const struct call *call);
uintptr_t native_site_with_callers(const struct call *call);
