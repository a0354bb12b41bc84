/* Options, file patterns, filters and injection specs. */
#include "fuzz.h"

#include "api/filter.h"
#include "api/fix.h"
#include "api/injection.h"
#include "util/log_path.h"
#include "util/names.h"
#include "util/numbers.h"

/* A parser gives a reason just where it refuses. */
static bool judged(bool taken, struct text *problem)
{
    EXPECT(taken == !problem->length);
    text_free(problem);
    return taken;
}

static void check_number(enum option_id id, const char *value)
{
    char *unit;
    long double expected = (long double)strtoull(value, &unit, 10);
    for (const char *each = "kmg"; *unit && *each; each++) {
        expected *= 1024;
        if (*each == (*unit | ' '))
            break;
    }
    EXPECT(option_number(id, value) == expected);
}

static void check_pattern(const char *pattern)
{
    TEXT(path, 128);
    TEXT(anchored, 128);
    TEXT(whole, 128);
    TEXT(problem, 256);
    char cut[16];
    log_path_anchor(pattern, "/100%p", &anchored);
    EXPECT(log_path_expand(pattern, &path, &problem) &&
           log_path_expand(anchored.data, &whole, &problem));
    const char *folder = *path.data == '/' ? "" : "/100%p/";
    EXPECT(starts_with(whole.data, folder) && equal(whole.data + strlen(folder), path.data));
    log_path_into(pattern, cut, sizeof cut);
    EXPECT(strncmp(cut, path.data, sizeof cut - 1) == 0);
    text_free(&path);
    text_free(&anchored);
    text_free(&whole);
}

bool try_options(const char *value)
{
    bool taken[OPTION_COUNT];
    for (int id = 0; id < OPTION_COUNT; id++) {
        TEXT(problem, 256);
        taken[id] = judged(option_check(id, value, &problem), &problem);
        if (taken[id] && option_names_file(id))
            check_pattern(value);
        if (taken[id] && listed("N,SIZE", option_specs[id].value ? option_specs[id].value : ""))
            check_number(id, value);
    }
    TEXT(problem, 256);
    judged(rewrites_parse(value, &(struct phrase){""}, &problem), &problem);
    return taken[OPTION_LOG];
}

bool try_filter(const char *list)
{
    TEXT(problem, 256);
    if (!judged(option_check(OPTION_TRACE_ONLY, list, &problem) && filter_check(list, &problem),
                &problem))
        return false;
    unsigned admitted = 0;
    for (unsigned i = 0; i < FUNCTION_COUNT && !admitted; i++)
        admitted += filter_admits(list, &api_functions[i]);
    EXPECT(admitted || strchr(list, '!'));
    return true;
}

bool try_injection(const char *specs)
{
    static struct injections injections;
    TEXT(problem, 256);
    if (!judged(injections_parse(specs, &injections, &problem), &problem))
        return false;
    uint64_t frame[FRAME_LIMIT], seed = hash_text(0, specs);
    for (size_t i = 0; i < COUNT(frame); i++)
        frame[i] = hash_mix(seed, i) >> hash_mix(seed, ~i) % 64;
    bool any_fired = false;
    for (unsigned i = 0; i < FUNCTION_COUNT; i++) {
        int status = 0;
        struct call call = {.function = &api_functions[i], .frame = frame};
        const struct injection *fired = injections_fire(&injections, &call, &status);
        EXPECT(fired ? status > 0 && strstr(specs, fired->spec) : status == 0);
        any_fired |= fired != NULL;
    }
    EXPECT(any_fired || injections.list->condition_count || injections.list->when);
    return true;
}
