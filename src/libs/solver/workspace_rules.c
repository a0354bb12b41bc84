/* Workspaces that are too large to count, or too small to use. */
#include "diagnose/rule.h"

/* A limit counts as the 32-bit one only where the answer just below it is of that order. */
static bool hit_32_bits(const struct workspace *workspace)
{
    return workspace->limited &&
           product(workspace->at_limit, workspace->element_size) > INT32_MAX / 4;
}

static bool say_limit(const struct facts *facts, struct finding *finding)
{
    const struct workspace *workspace = &facts->workspace;
    say(finding,
        "for a matrix of %s, the workspace overflows a 32-bit int (at most 2147483647); the "
        "query holds for %s up to %" PRId64 ", where it asks for %" PRId64 " %s",
        problem_shape(&facts->problem).text, workspace->limited, workspace->limit,
        workspace->at_limit, workspace->narrow ? "elements" : "bytes");
    if (equal(workspace->limited, "batchSize"))
        return advise(finding, "split the batch into parts of at most %" PRId64, workspace->limit);
    static const struct {
        const char *families, *api64;
    } forms[] = {
        {"syevd", "Xsyevd"}, {"syevdx", "Xsyevdx"}, {"gesvd*", "Xgesvd"}, {"geqrf", "Xgeqrf"}};
    for (size_t i = 0; i < COUNT(forms) && workspace->narrow; i++)
        if (problem_is(&facts->problem, forms[i].families))
            return advise(finding, "use the 64-bit form, cusolverDn%s%s", forms[i].api64,
                          problem_is(&facts->problem, "gesvd*") &&
                                  facts->problem.m < facts->problem.n
                              ? ", on the transpose"
                              : "");
    return advise(finding, "split the problem, or reduce it first");
}

static bool full_u_overflows(const struct facts *facts, struct finding *finding)
{
    int64_t side = sum(facts->workspace.limit, 1);
    if (!facts->workspace.limited || call_integer(facts->call, "econ", 1) ||
        product(side, side) <= INT32_MAX)
        return false;
    say(finding,
        "for a matrix of %s, with econ = 0, the elements of a square U or V overflow a 32-bit int "
        "(at most 2147483647); the query holds for %s up to %" PRId64,
        problem_shape(&facts->problem).text, facts->workspace.limited, facts->workspace.limit);
    return advise(finding,
                  "ask for the thin decomposition: econ = 1, or full_matrices=False in Python");
}

static bool overflow(const struct facts *facts, struct finding *finding)
{
    return hit_32_bits(&facts->workspace) ? say_limit(facts, finding)
                                          : full_u_overflows(facts, finding);
}

static bool wrapped(const struct facts *facts, struct finding *finding)
{
    const struct workspace *workspace = &facts->workspace;
    if (!hit_32_bits(workspace) || workspace->given >= workspace->at_limit)
        return false;
    finding->severity = SEVERITY_WARNING;
    say(finding, "its answer, lwork = %" PRId64 ", is wrong: ", workspace->given);
    return say_limit(facts, finding);
}

static bool bytes_overflow(const struct facts *facts, struct finding *finding)
{
    int64_t bytes = product(facts->workspace.given, facts->workspace.element_size);
    if (!facts->workspace.narrow || bytes <= INT32_MAX)
        return false;
    say(finding,
        "it asks for a workspace of lwork = %" PRId64 " elements, which is %" PRId64
        " bytes: the count fits a 32-bit int, but the size in bytes does not (at most 2147483647)",
        facts->workspace.given, bytes);
    return advise(finding, "allocate with a 64-bit size, and pass lwork in elements, not in bytes");
}

static bool too_small(const struct facts *facts, struct finding *finding)
{
    const struct workspace *workspace = &facts->workspace;
    if (workspace->given >= workspace->needed || !workspace->needed || !arguments_in_doubt(facts))
        return false;
    say(finding,
        "its workspace is %" PRId64 " %s, and %s_bufferSize asks for %" PRId64
        " with these arguments",
        workspace->given, workspace->narrow ? "elements (lwork)" : "bytes", call_name(facts->call),
        workspace->needed);
    return advise(finding,
                  "ask again whenever a size or job changes, and pass the answer on unchanged");
}

const struct rule workspace_rules[] = {
    {"workspace.overflow", QUERIES, ON_STATE, overflow},
    {"workspace.wrapped", QUERIES, AFTER_QUERY, wrapped},
    {"workspace.bytes-overflow", QUERIES, AFTER_QUERY, bytes_overflow},
    {"workspace.too-small", ANY_CALL, ON_LIMITS | BEFORE_CHECKED_CALL, too_small},
    {0},
};
