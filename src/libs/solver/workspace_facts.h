/* cuSOLVER's workspaces. Its limits move between releases, so they are asked, not known. */
#pragma once

#include "state/facts.h"

/* Whether a query that succeeded is large enough to be worth more questions. Cheap. */
bool workspace_is_large(const struct call *call);

void workspace_gather(struct facts *facts);
