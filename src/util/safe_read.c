#include "util/safe_read.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

/* futex fails with EFAULT for a word that it cannot access. Every sandbox allows futex, whereas a
 * seccomp filter may kill the process for calling process_vm_readv. */
static bool can_read_word(uintptr_t word)
{
    /* Where the word does hold this value, the wait times out at once. */
    enum { UNLIKELY_VALUE = 0x63757779 };
    return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, UNLIKELY_VALUE, &(struct timespec){0}) ==
               0 ||
           errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR;
}

/* An atomic OR with 0 changes nothing. */
static bool can_write_word(uintptr_t word)
{
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 1)) >= 0;
}

static bool each_page(bool (*can_access)(uintptr_t word), const void *address, size_t size)
{
    uintptr_t at = (uintptr_t)address, end = at + size;
    if (!address || end < at)
        return false;
    for (; at < end; at += SMALLEST_PAGE - at % SMALLEST_PAGE)
        if (!can_access(at - at % sizeof(uint32_t)))
            return false;
    return true;
}

/* Avoids memcpy, which a sanitizer intercepts: it would blame the program if the memory is
 * freed. */
__attribute__((no_sanitize("address", "thread"))) bool safe_read(void *to, const void *from,
                                                                 size_t size)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    if (!each_page(can_read_word, from, size))
        return false;
    size_t at = 0;
    for (; at + sizeof(word) <= size; at += sizeof(word))
        *(word *)((char *)to + at) = *(const volatile word *)((const char *)from + at);
    for (; at < size; at++)
        ((char *)to)[at] = ((const volatile char *)from)[at];
    return true;
}

bool is_readable(const void *address, size_t size)
{
    char byte;
    bool one_page = (uintptr_t)address % SMALLEST_PAGE + size <= SMALLEST_PAGE;
    return safe_read(&byte, address, 1) &&
           (one_page || safe_read(&byte, bytes_past(address, size - 1), 1));
}

bool is_writable(void *address, size_t size)
{
    return each_page(can_write_word, address, size);
}

bool safe_read_string(char *to, size_t size, const char *from)
{
    size_t length = 0;
    while (from && length < size - 1) {
        size_t chunk = SMALLEST_PAGE - ((uintptr_t)from + length) % SMALLEST_PAGE;
        if (chunk > size - 1 - length)
            chunk = size - 1 - length;
        if (!safe_read(to + length, bytes_past(from, length), chunk))
            break;
        if (memchr(to + length, '\0', chunk))
            return true;
        length += chunk;
    }
    to[length] = '\0';
    return length > 0;
}
