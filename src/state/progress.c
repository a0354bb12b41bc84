#include "state/progress.h"

#include "util/macros.h"
#include "util/safe_read.h"

#include <cuda.h>

_Atomic enum fault_evidence fault_evidence;
static atomic_bool proved;

static const struct ticket no_ticket;
static const uintptr_t no_semaphore;
const struct progress_source no_progress_source = {&no_ticket, &no_semaphore};

/* In the driver's stream: its record of the latest work, and the descriptor of the latest kernel.
 */
static const struct layout {
    uint16_t latest_work, descriptor;
} layouts[] = {{0x268, 0x3e0} /* 580 */, {0x2f8, 0} /* 595 */};

enum {
    LEGACY_STREAM_IN_CONTEXT = 0x68,
    SEMAPHORE_IN_DESCRIPTOR = 0x50,
    CHANNEL_BYTES = 0xa000,
    MAPPING_BYTES = 2 << 20,
    POOL_BYTES = 64 << 10,
    RUNNING = 1,
};

/* It holds a short list, whose entries start inside it. That tells it from any other structure. */
struct latest_work {
    uintptr_t unread[3], entries, capacity, first_entry[3];
    struct ticket ticket;
};

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word;
    return address % sizeof word == 0 && safe_read(&word, (const void *)address, sizeof word) ? word
                                                                                              : 0;
}

struct progress_source progress_source_of(const void *stream, const void *context)
{
    struct progress_source source = no_progress_source;
    bool is_legacy = !stream || stream == CU_STREAM_LEGACY;
    if (fault_evidence != EVIDENCE_COUNTER)
        return source;
    uintptr_t inner =
        word_at(is_legacy ? (uintptr_t)context + LEGACY_STREAM_IN_CONTEXT : (uintptr_t)stream);
    for (const struct layout *layout = layouts; inner && layout < layouts + COUNT(layouts);
         layout++) {
        uintptr_t at = word_at(inner + layout->latest_work);
        struct latest_work work;
        if (at % sizeof at || !safe_read(&work, (const void *)at, sizeof work) ||
            work.entries != at + offsetof(struct latest_work, first_entry))
            continue;
        source.ticket = (const void *)(at + offsetof(struct latest_work, ticket));
        uintptr_t descriptor = layout->descriptor ? word_at(inner + layout->descriptor) : 0;
        const uintptr_t *semaphore = (const void *)(descriptor + SEMAPHORE_IN_DESCRIPTOR);
        if (descriptor && descriptor % sizeof at == 0 && is_readable(semaphore, sizeof *semaphore))
            source.semaphore = semaphore;
        break;
    }
    return source;
}

/* The channel points to a record with the counter's address for the GPU and twice for the host. */
static const volatile uint32_t *counter_in(uintptr_t candidate)
{
    uintptr_t record[4];
    bool is_pointer = candidate >> 16 && !(candidate >> 48) && candidate % sizeof candidate == 0;
    if (!is_pointer || !safe_read(record, (const void *)candidate, sizeof record) ||
        record[1] != record[2] || record[2] != record[3] || record[2] % 16 || !record[2] ||
        record[2] % MAPPING_BYTES >= POOL_BYTES ||
        !is_readable((const void *)record[2], sizeof(uint32_t)))
        return NULL;
    return (const volatile uint32_t *)record[2];
}

const volatile uint32_t *progress_counter_of(struct ticket ticket)
{
    uintptr_t words[64];
    const volatile uint32_t *counter = NULL;
    if (!ticket.channel || !ticket_has_number(ticket))
        return NULL;
    for (uintptr_t at = 0; at < CHANNEL_BYTES && !counter &&
                           safe_read(words, (const void *)(ticket.channel + at), sizeof words);
         at += sizeof words)
        for (size_t i = 0; i < COUNT(words) && !counter; i++)
            counter = counter_in(words[i]);
    return counter;
}

/* Other streams on the channel may have moved the counter on, so only equality proves it. */
void progress_check_finished(struct ticket ticket, struct known_counter *counter)
{
    if (fault_evidence != EVIDENCE_COUNTER || !ticket_has_number(ticket))
        return;
    if (counter->channel != ticket.channel)
        *counter = (struct known_counter){ticket.channel, progress_counter_of(ticket)};
    if (!counter->address)
        return;
    uint32_t value = *counter->address;
    if (!ticket_has_begun(ticket, value) && ticket_is_plausible(ticket, value))
        fault_evidence = EVIDENCE_NONE;
    else if (value == (uint32_t)ticket.number && !proved)
        proved = true;
}

bool progress_is_proved(void)
{
    return proved;
}

bool is_semaphore(uintptr_t address, const volatile uint32_t *counter)
{
    return counter && (address ^ (uintptr_t)counter) < MAPPING_BYTES &&
           address % SEMAPHORE_BYTES == sizeof(uint32_t);
}

int running_semaphores(uintptr_t any, uintptr_t running[MOST_RUNNING])
{
    uint32_t words[POOL_BYTES / sizeof(uint32_t)];
    uintptr_t pool = any - any % POOL_BYTES;
    int count = 0;
    if (!safe_read(words, (const void *)pool, sizeof words))
        return -1;
    for (size_t i = 1; i < COUNT(words); i += 2) {
        if (words[i] % 4 != RUNNING)
            continue;
        if (count == MOST_RUNNING)
            return -1;
        running[count++] = pool + i * sizeof *words;
    }
    return count;
}
