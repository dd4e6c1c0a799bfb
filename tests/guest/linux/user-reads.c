/*
 * user-reads EVENT TURNS: counts a loop without entering the kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Prints the loop's count; the event's total according to read(), the counter
 * and read() again; and then dies of reading a counter that it has given up.
 */

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "read-counter.h"

typedef struct perf_event_mmap_page EventPage;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "cannot %s\n", what);
        exit(1);
    }
}

static int open_event(struct perf_event_attr *attr)
{
    int event = syscall(SYS_perf_event_open, attr, 0, -1, -1, 0);

    require(event >= 0, "open the event");
    return event;
}

/* It changes whenever the kernel touches the counter. */
static uint32_t generation(EventPage *page)
{
    return __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
}

static int64_t sign_extend(uint64_t value, int width)
{
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static int64_t count_loop(EventPage *page, uint64_t turns)
{
    uint32_t before;
    uint64_t count;

    do {
        before = generation(page);
        count = count_across_loop(page->index - 1, turns);
    } while (generation(page) != before);
    return sign_extend(count, page->pmc_width);
}

static int64_t total_from_counter(EventPage *page)
{
    uint32_t before;
    int64_t total;

    do {
        before = generation(page);
        total = sign_extend(read_counter(page->index - 1), page->pmc_width);
        total += page->offset;
    } while (generation(page) != before);
    return total;
}

static int64_t total_from_kernel(int event)
{
    int64_t total;

    require(read(event, &total, sizeof(total)) == sizeof(total), "read");
    return total;
}

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_HARDWARE,
        .config1 = ASK_FOR_USER_READS,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    EventPage *page;
    uint32_t counter;
    int event;

    require(argc == 3, "run without EVENT and TURNS");
    attr.config = atoi(argv[1]);
    event = open_event(&attr);
    page = mmap(NULL, sizeof(*page), PROT_READ, MAP_SHARED, event, 0);
    require(page != MAP_FAILED, "map the event");
    require(page->cap_user_rdpmc && page->index, "read from user space");

    printf("%" PRId64 "\n", count_loop(page, atol(argv[2])));
    printf("%" PRId64 "\n", total_from_kernel(event));
    printf("%" PRId64 "\n", total_from_counter(page));
    printf("%" PRId64 "\n", total_from_kernel(event));
    fflush(stdout);

    counter = page->index - 1;
    munmap(page, sizeof(*page));
    close(event);
    /* On Arm, the kernel takes the right away when it next starts the PMU. */
    attr.config1 = 0;
    open_event(&attr);
    read_counter(counter);
    return 0;
}
