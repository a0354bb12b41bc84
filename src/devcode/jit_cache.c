#include "devcode/jit_cache.h"

#include "util/names.h"
#include "util/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The driver keeps its files two folders down. MOST_FILES bounds the time in a wrong folder. */
enum { DEPTH = 2, MOST_FILES = 20000 };
#define UNBOUNDED (UINT64_C(1) << 62)

/* As driver 580 writes it: this, a key, and a cubin. The key is the compiler's date, the GPU's
 * architecture, the PTX and any options, which came to 32 bytes more than the PTX. */
struct __attribute__((packed)) entry_header {
    uint32_t version;
    uint64_t key_size, value_size, hash;
};

enum { KEY_PREFIX = 48, MOST_KEY_EXTRA = 128 };

struct reading {
    struct jit_cache *cache;
    struct phrase architecture;
    unsigned files;
};

static bool is_within(const char *bytes, size_t size, const char *word)
{
    return memmem(bytes, size, word, strlen(word));
}

static void add_file(int folder, const char *name, uint64_t size, struct reading *reading)
{
    struct {
        struct entry_header header;
        char key[1024];
    } start = {0};
    struct jit_cache *cache = reading->cache;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_entry = file >= 0 && read(file, &start, sizeof start) > 0 &&
                    sizeof start.header + start.header.key_size + start.header.value_size == size &&
                    is_within(start.key, sizeof start.key, ".version ");
    if (file >= 0)
        close(file);
    if (!is_entry)
        cache->unread_bytes += size;
    else if (is_within(start.key, KEY_PREFIX, reading->architecture.text))
        cache->key_sizes[cache->count++] = start.header.key_size;
}

static void add_folder(int parent, const char *name, int depth, struct reading *reading)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return;
    }
    for (const struct dirent *entry; reading->files < MOST_FILES && (entry = readdir(folder));) {
        struct stat status;
        if (*entry->d_name == '.' || fstatat(descriptor, entry->d_name, &status, 0) != 0)
            continue;
        reading->files++;
        if (S_ISREG(status.st_mode))
            add_file(descriptor, entry->d_name, (uint64_t)status.st_size, reading);
        else if (depth)
            add_folder(descriptor, entry->d_name, depth - 1, reading);
    }
    closedir(folder);
}

static bool find_folder(struct text *path)
{
    const char *named = getenv("CUDA_CACHE_PATH"), *home = getenv("HOME");
    if (named && *named)
        text_add(path, named);
    else if (home)
        text_format(path, "%s/.nv/ComputeCache", home);
    return path->length && !path->cut;
}

void jit_cache_read(int sm, struct jit_cache *cache)
{
    const char *disable = getenv("CUDA_CACHE_DISABLE");
    *cache = (struct jit_cache){.is_off = disable && equal(disable, "1")};
    if (cache->is_off)
        return;
    char path[PATH_MAX];
    struct text text = FIXED_TEXT(path);
    struct reading reading = {cache, phrase("sm_%d", sm), 0};
    cache->key_sizes = find_folder(&text) ? malloc(MOST_FILES * sizeof *cache->key_sizes) : NULL;
    if (cache->key_sizes)
        add_folder(AT_FDCWD, path, DEPTH, &reading);
    if (!cache->key_sizes || reading.files == MOST_FILES)
        cache->unread_bytes = UNBOUNDED;
}

void jit_cache_free(struct jit_cache *cache)
{
    free(cache->key_sizes);
}

bool jit_cache_has(const struct jit_cache *cache, uint64_t ptx_bytes)
{
    for (size_t i = 0; i < cache->count; i++)
        if (cache->key_sizes[i] - ptx_bytes <= MOST_KEY_EXTRA)
            return true;
    return false;
}
