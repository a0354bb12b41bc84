#include "cli/installed.h"

#include "cli/usage.h"
#include "util/names.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_NOT_INSTALLED = 125 };

void find_installed_folder(const char *needed, struct text *folder)
{
    char self[PATH_MAX], real[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        fail(EXIT_NOT_INSTALLED, "cannot find where cuwhy is installed: %s", strerror(errno));
    self[file_name(self) - self] = '\0';
    /* uv can install links into its cache, where the wheel is only unpacked. `pip install --target`
     * throws lib/ away, so the wheel holds a second copy. */
    const char *places[] = {ends_with(self, ".data/scripts/") ? "../data/lib" : "../lib",
                            "../cuwhy.libs"};
    TEXT(path, PATH_MAX);
    int first_error = 0;
    for (size_t i = 0; i < COUNT(places); i++) {
        path.length = 0;
        text_format(&path, "%s%s/", self, places[i]);
        bool exists = realpath(path.data, real);
        text_add(&path, needed);
        if (exists && access(path.data, R_OK) == 0) {
            text_add(folder, real);
            text_free(&path);
            return;
        }
        first_error = i ? first_error : errno;
    }
    fail(EXIT_NOT_INSTALLED, "cannot find %s%s/%s: %s", self, places[0], needed,
         strerror(first_error));
}
