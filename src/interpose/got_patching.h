#pragma once

/* Redirects the imports that our exports cannot reach, in objects that are new since last time:
 * the driver's, which have no versions, and any in a library opened with RTLD_DEEPBIND. */
void patch_new_objects(void);

/* The first time, when the process starts. Until then libc may not be ready. */
void got_patching_start(void);
