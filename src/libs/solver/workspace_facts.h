/* cuSOLVER's workspace limits differ between releases, so cuwhy finds them by querying. */
#pragma once

#include "state/facts.h"

/* Whether a query that succeeded is large enough to check for overflow. Cheap. */
bool workspace_is_large(const struct call *call);

void workspace_gather(struct facts *facts);
