/* Feeds a parser with changed copies of its seeds, the same ones for the same number.
 * Usage: fuzz TARGET NUMBER ROUNDS FILE...
 * Each line is a seed for a parser of text, and each file for the others. */
#include "fuzz.h"

#include "cli/doctor_file.h"
#include "util/macros.h"
#include "util/names.h"
#include "util/numbers.h"

#include <locale.h>
#include <signal.h>
#include <unistd.h>

enum { LARGEST_INPUT = 1 << 17, MOST_SEEDS = 256, SECONDS_A_ROUND = 60 };

static const struct parser {
    const char *name;
    bool (*of_text)(const char *);
    bool (*of_bytes)(const char *, size_t);
} parsers[] = {
    {"options", try_options, NULL}, {"injection", try_injection, NULL},
    {"filter", try_filter, NULL},   {"text", try_text, NULL},
    {"image", NULL, try_image},     {"elf", NULL, try_elf},
    {"cache", NULL, try_cache},     {"ptx", NULL, try_ptx},
};

static struct span seeds[MOST_SEEDS];
static size_t seed_count, size;
static char input[LARGEST_INPUT];
static uint64_t state;

static uint64_t below(uint64_t limit)
{
    static uint64_t draws;
    state = hash_mix(hash_mix(state, ++draws), 0);
    return limit ? state % limit : 0;
}

static void insert(size_t at, const void *bytes, size_t length)
{
    if (size + length > sizeof input)
        return;
    memmove(input + at + length, input + at, size - at);
    memcpy(input + at, bytes, length);
    size += length;
}

static void change_text(void)
{
    struct span other = seeds[below(seed_count)];
    size_t at = below(size + 1), from = below(other.size), length = 1 + below(other.size - from);
    uint64_t kind = below(8);
    if (kind < 2) {
        insert(at, &(unsigned char){(unsigned char)(1 + below(kind ? 127 : 255))}, 1);
    } else if (kind < 4) {
        length = below(least(8, (int64_t)(size - at)) + 1);
        memmove(input + at, input + at + length, size - at - length);
        size -= length;
    } else if (kind < 6) {
        insert(at, other.data + from, length);
    } else if (kind < 7) {
        size = at;
        insert(at, other.data + from, other.size - from);
    } else {
        for (uint64_t times = below(1u << below(11)); times; times--)
            insert(at, other.data + from, length % 3 + 1 < length ? length % 3 + 1 : length);
    }
}

/* Offsets and sizes stay where they are, and most of them are next to bytes that are not zero. */
static void change_bytes(void)
{
    size_t width = 1u << below(4), at = below(size);
    for (int tries = 0; tries < 32 && !input[at]; tries++)
        at = below(size);
    at = (below(8) ? at : below(128)) & ~(width - 1);
    if (at + width > size || !below(32)) {
        size = at < size ? at : size;
        return;
    }
    uint64_t old = 0, highest = UINT64_C(1) << (8 * width - 1), any = below(UINT64_MAX);
    uint64_t near = below(17) - 8, inside = below(size);
    memcpy(&old, input + at, width);
    const uint64_t values[] = {0, near, old + near, size + near, highest + near, -old, inside, any};
    memcpy(input + at, &values[below(COUNT(values))], width);
}

static void add_seed(struct span seed)
{
    EXPECT(seed_count < MOST_SEEDS && seed.size && seed.size <= sizeof input);
    seeds[seed_count++] = seed;
}

static void read_seeds(const char *path, bool by_line)
{
    struct file file;
    EXPECT(!file_open(path, &file));
    const char *at = file.bytes.data, *end = at + file.bytes.size;
    for (const char *newline; by_line && (newline = memchr(at, '\n', end - at)); at = newline + 1)
        add_seed((struct span){at, newline - at});
    if (at < end)
        add_seed((struct span){at, end - at});
}

static void show_input(int number)
{
    static const char heading[] = "the input is on stdout\n";
    bool shown = write(STDERR_FILENO, heading, sizeof heading - 1) > 0 &&
                 write(STDOUT_FILENO, input, size) >= 0;
    _exit(shown ? 128 + number : EXIT_FAILURE);
}

static bool feed(const struct parser *parser)
{
    size_t room = size + (parser->of_text != NULL);
    char *copy = calloc(room ? room : 1, 1);
    EXPECT(copy);
    memcpy(copy, input, size);
    alarm(SECONDS_A_ROUND);
    bool taken = parser->of_text ? parser->of_text(copy) : parser->of_bytes(copy, size);
    free(copy);
    return taken;
}

int main(int count, char **arguments)
{
    EXPECT(count > 4 && setlocale(LC_CTYPE, "C.UTF-8"));
    const struct parser *parser = parsers;
    while (!equal(parser->name, arguments[1]))
        EXPECT(++parser < parsers + COUNT(parsers));
    state = strtoull(arguments[2], NULL, 10);
    for (int i = 4; i < count; i++)
        read_seeds(arguments[i], parser->of_text);
    signal(SIGABRT, show_input);
    signal(SIGALRM, show_input);
    unsigned long rounds = strtoul(arguments[3], NULL, 10), taken = 0;
    for (unsigned long round = 0; round < rounds; round++) {
        struct span seed = seeds[round % seed_count];
        memcpy(input, seed.data, size = seed.size);
        for (uint64_t changes = round < seed_count ? 0 : 1 + below(1u << below(4)); changes;
             changes--)
            parser->of_text ? change_text() : change_bytes();
        taken += feed(parser);
    }
    printf("%lu %lu\n", taken, rounds - taken);
    return EXIT_SUCCESS;
}
