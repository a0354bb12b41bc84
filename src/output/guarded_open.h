/* In a world-writable folder such as /tmp, another user can plant a link or a file where cuwhy is
 * about to write. fs.protected_symlinks and the like are often off, so cuwhy checks for itself. */
#pragma once

/* As open, and close-on-exec. A new file is private to the user. */
int guarded_open(const char *path, int flags);

/* Like strerror, but also knows the errno values that only guarded_open sets. */
const char *file_problem(int error);
