#include "api/finding.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

void say(struct finding *finding, const char *format, ...)
{
    size_t length = strlen(finding->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->message + length, sizeof finding->message - length, format, arguments);
    va_end(arguments);
}

bool advise(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->advice, sizeof finding->advice, format, arguments);
    va_end(arguments);
    return true;
}
