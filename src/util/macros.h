#pragma once

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EXPORT __attribute__((visibility("default")))
/* For a variable of the hot path, so that the compiler addresses it directly. */
#define HIDDEN __attribute__((visibility("hidden")))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))

/* A preloaded object gets static TLS, which is reached with no call and no allocation. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
