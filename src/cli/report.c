/* The report and repro commands are the Python package in src/python. This finds it and execs
 * python3. */
#include "cli/report.h"

#include "cli/installed.h"
#include "cli/usage.h"
#include "util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

#define START(module)                                                            \
    "import sys; sys.path.insert(0, sys.argv[1]); from " module " import main; " \
    "sys.exit(main(sys.argv[2], sys.argv[3:]))"

static int become_python(char *start, int count, char **arguments)
{
    TEXT(folder, PATH_MAX);
    find_installed_folder("cuwhy/report/command.py", &folder);
    text_add(&folder, "/cuwhy");
    /* -I: neither PYTHONPATH nor a json.py among the logs may be imported. */
    char *python[] = {"python3", "-I", "-B", "-c", start, folder.data, CUWHY_VERSION};
    size_t leading = sizeof python / sizeof *python;
    char **command = calloc(leading + (size_t)count, sizeof *command);
    if (!command)
        fail(EXIT_CANNOT_RUN, "out of memory");
    for (size_t i = 0; i < leading + (size_t)count - 1; i++)
        command[i] = i < leading ? python[i] : arguments[i - leading + 1];
    execvp(command[0], command);
    fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
         "%s needs python3 (3.8 or later) on PATH, and could not start it: %s", arguments[0],
         strerror(errno));
}

int report_command(int count, char **arguments)
{
    return become_python(START("report.command"), count, arguments);
}

int repro_command(int count, char **arguments)
{
    return become_python(START("report.repro.command"), count, arguments);
}
