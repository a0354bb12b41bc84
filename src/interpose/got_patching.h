#pragma once

/* Exported stubs miss three kinds of call: those to the driver, whose unversioned symbols cuwhy
 * cannot safely export, those from a library opened with RTLD_DEEPBIND, and those that an object
 * makes to its own static copy of cuBLAS. To see them, this points the GOT entries of newly loaded
 * objects at thunks. */
void patch_new_objects(void);

/* Patches for the first time, from the constructor. Before that, libc may not be ready. */
void got_patching_start(void);
