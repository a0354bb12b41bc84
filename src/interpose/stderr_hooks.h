#pragma once

/* For dlsym on a library's handle: our hook where that lookup finds what the hook calls. */
void *redirection_hook(void *handle, const char *name, const void *caller);
