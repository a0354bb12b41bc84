#include "cli/doctor.h"
#include "cli/explain.h"
#include "cli/report.h"
#include "cli/run.h"
#include "util/names.h"

int main(int count, char **arguments)
{
    if (count > 1 && equal(arguments[1], "explain"))
        return explain_command(count - 1, arguments + 1);
    if (count > 1 && equal(arguments[1], "doctor"))
        return doctor_command(count - 1, arguments + 1);
    if (count > 1 && equal(arguments[1], "report"))
        return report_command(count - 1, arguments + 1);
    if (count > 1 && equal(arguments[1], "repro"))
        return repro_command(count - 1, arguments + 1);
    return run_command(count, arguments);
}
