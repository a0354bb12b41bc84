/* Opens a file for cuwhy to write, but nothing that someone may have planted in a shared folder:
 * one that all may write to, such as /tmp. The kernel's own protection is often turned off. */
#pragma once

/* As open, and close-on-exec. A new file is private to the user. */
int guarded_open(const char *path, int flags);

/* As strerror, also for what only guarded_open leaves in errno. */
const char *file_problem(int error);
