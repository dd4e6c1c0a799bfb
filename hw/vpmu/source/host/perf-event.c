/*
 * Virtual PMU: the host kernel's perf events
 *
 * Every event samples, if only with a period that is never reached, and has a
 * ring of one page.  The samples hold nothing; the ring says how many
 * interrupts the event has cost, and whether the kernel has throttled it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/trace.h"
#include "qemu/atomic.h"
#include "qemu/bitops.h"
#include "qemu/main-loop.h"

/* Where a generic event names one of several PMUs. */
#define CONFIG_PMU_SHIFT 32
/* In config1 of Arm's PMUs: let user space read the counter. */
#define ARM_USER_ACCESS BIT(1)

typedef struct GroupReading {
    uint64_t members;
    uint64_t enabled_ns;
    uint64_t running_ns;
    struct {
        uint64_t count;
        uint64_t id;
    } values[VPMU_MAX_GROUP + 1];
} GroupReading;

struct VPMUHostEvent {
    int fd;
    uint64_t id;
    struct perf_event_mmap_page *page;
    /* Only a leader has this. */
    GroupReading *group;
};

static size_t mapped_size(void)
{
    return VPMU_HOST_EVENT_PAGES * qemu_real_host_page_size();
}

static void describe(const VPMUHostSpec *spec, uint32_t pmu,
                     struct perf_event_attr *attr)
{
    unsigned levels = spec->guest_levels ?: VPMU_USER;

    *attr = (struct perf_event_attr) {
        .size = sizeof(*attr),
        .config = spec->code,
        .config1 = spec->extra,
        .disabled = true,
        .exclude_user = !(levels & VPMU_USER),
        .exclude_kernel = !(levels & VPMU_KERNEL),
        .exclude_hv = true,
        .exclude_host = spec->guest_levels != 0,
        .exclude_guest = spec->guest_levels == 0,
    };

    switch (spec->kind) {
    case VPMU_HOST_GENERIC:
    case VPMU_HOST_CACHE:
        attr->type = spec->kind == VPMU_HOST_CACHE ? PERF_TYPE_HW_CACHE
                                                   : PERF_TYPE_HARDWARE;
        attr->config |= (uint64_t)pmu << CONFIG_PMU_SHIFT;
        break;
    case VPMU_HOST_RAW:
        attr->type = pmu ?: PERF_TYPE_RAW;
        break;
    case VPMU_HOST_CLOCK:
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_TASK_CLOCK;
        /* It counts the kernel's time anyway, but would not interrupt it. */
        attr->exclude_kernel = false;
        break;
    case VPMU_HOST_LEADER:
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_DUMMY;
        /* Its first member moves it to a PMU, and back to this state. */
        attr->disabled = false;
        attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
        break;
    }
}

int vpmu_host_open_attr(struct perf_event_attr *attr, int leader)
{
    int fd = syscall(SYS_perf_event_open, attr, 0, -1, leader,
                     PERF_FLAG_FD_CLOEXEC);

    if (fd < 0 && attr->config == PERF_COUNT_SW_TASK_CLOCK &&
        attr->type == PERF_TYPE_SOFTWARE) {
        attr->exclude_kernel = true;
        fd = syscall(SYS_perf_event_open, attr, 0, -1, leader,
                     PERF_FLAG_FD_CLOEXEC);
    }
    trace_vpmu_host_open(attr->type, attr->config, attr->config1,
                         fd < 0 ? -errno : fd);
    return fd;
}

int vpmu_host_open_pinned(const VPMUHostSpec *spec)
{
    struct perf_event_attr attr;

    describe(spec, 0, &attr);
    attr.pinned = true;
    return vpmu_host_open_attr(&attr, -1);
}

bool vpmu_host_signal_this_thread(int fd)
{
    struct f_owner_ex owner = { F_OWNER_TID, qemu_get_thread_id() };

    return !fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETSIG, SIG_IPI) &&
           !fcntl(fd, F_SETFL, O_ASYNC);
}

VPMUHostEvent *vpmu_host_event_open(const VPMUHostSpec *spec, uint32_t pmu,
                                    VPMUHostEvent *leader)
{
    VPMUHostEvent *event;
    struct perf_event_attr attr;
    int fd, saved_errno;
    void *page;

    describe(spec, pmu, &attr);
    attr.sample_period = VPMU_NO_PERIOD;
    attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED |
                        PERF_FORMAT_TOTAL_TIME_RUNNING;
#ifdef HOST_AARCH64
    attr.config1 = attr.type == PERF_TYPE_SOFTWARE ? 0 : ARM_USER_ACCESS;
#endif
    fd = vpmu_host_open_attr(&attr, leader ? leader->fd : -1);
    if (fd < 0) {
        return NULL;
    }

    page = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    event = g_new(VPMUHostEvent, 1);
    *event = (VPMUHostEvent) {
        .fd = fd,
        .page = page == MAP_FAILED ? NULL : page,
        .group = spec->kind == VPMU_HOST_LEADER ? g_new0(GroupReading, 1)
                                                : NULL,
    };
    if (event->page && vpmu_host_signal_this_thread(fd) &&
        !ioctl(fd, PERF_EVENT_IOC_ID, &event->id)) {
        return event;
    }
    saved_errno = errno;
    vpmu_host_event_close(event);
    errno = saved_errno;
    return NULL;
}

void vpmu_host_event_close(VPMUHostEvent *event)
{
    trace_vpmu_host_close(event->fd);
    if (event->page) {
        munmap(event->page, mapped_size());
    }
    close(event->fd);
    g_free(event->group);
    g_free(event);
}

void vpmu_host_event_enable(VPMUHostEvent *event, bool enable)
{
    trace_vpmu_host_enable(event->fd, enable);
    ioctl(event->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
          0);
}

void vpmu_host_event_set_period(VPMUHostEvent *event, uint64_t period)
{
    trace_vpmu_host_period(event->fd, period);
    /* Some Intel cores refuse the shortest periods. */
    while (ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period) && period < 256) {
        period *= 2;
    }
}

void vpmu_host_silence(int fd)
{
    uint64_t period = VPMU_NO_PERIOD;

    ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
}

bool vpmu_host_event_read(VPMUHostEvent *event, VPMUReading *reading)
{
    GroupReading *group = event->group;

    if (!group) {
        return read(event->fd, reading, sizeof(*reading)) == sizeof(*reading);
    }
    if (read(event->fd, group, sizeof(*group)) <= 0) {
        return false;
    }
    *reading = (VPMUReading) { 0, group->enabled_ns, group->running_ns };
    return true;
}

uint64_t vpmu_host_event_member_count(const VPMUHostEvent *leader,
                                      const VPMUHostEvent *member)
{
    for (unsigned i = 0; i < leader->group->members; i++) {
        if (leader->group->values[i].id == member->id) {
            return leader->group->values[i].count;
        }
    }
    return 0;
}

#if defined(HOST_X86_64)
static bool read_counter(uint32_t index, uint64_t *value)
{
    uint32_t low, high;

    asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    *value = deposit64(low, 32, 32, high);
    return true;
}
#elif defined(HOST_AARCH64)
#define ARM_CYCLE_COUNTER 31

/* Linux does not keep PMSELR for user space, so each has its own read. */
#define READ_EVENT_COUNTER(n, value) \
    asm volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(*(value)))

static bool read_counter(uint32_t index, uint64_t *value)
{
    switch (index) {
    case 0:
        READ_EVENT_COUNTER(0, value);
        break;
    case 1:
        READ_EVENT_COUNTER(1, value);
        break;
    case 2:
        READ_EVENT_COUNTER(2, value);
        break;
    case 3:
        READ_EVENT_COUNTER(3, value);
        break;
    case 4:
        READ_EVENT_COUNTER(4, value);
        break;
    case 5:
        READ_EVENT_COUNTER(5, value);
        break;
    case 6:
        READ_EVENT_COUNTER(6, value);
        break;
    case 7:
        READ_EVENT_COUNTER(7, value);
        break;
    case ARM_CYCLE_COUNTER:
        asm volatile("mrs %0, pmccntr_el0" : "=r"(*value));
        break;
    default:
        return false;
    }
    return true;
}
#else
static bool read_counter(uint32_t index, uint64_t *value)
{
    return false;
}
#endif

/* The kernel changes the page on this CPU alone, by interrupting us. */
bool vpmu_host_event_peek(VPMUHostEvent *event, uint64_t *count,
                          uint64_t *missed_ns)
{
    const struct perf_event_mmap_page *page = event->page;
    uint32_t sequence, index;
    uint64_t value;

    do {
        sequence = qatomic_read(&page->lock);
        barrier();
        index = qatomic_read(&page->index);
        if (!page->cap_user_rdpmc || !index ||
            !read_counter(index - 1, &value)) {
            return false;
        }
        *count = page->offset + sextract64(value, 0, page->pmc_width);
        *missed_ns = page->time_enabled - page->time_running;
        barrier();
    } while (qatomic_read(&page->lock) != sequence);
    return true;
}

VPMUInterrupts vpmu_host_event_take_interrupts(VPMUHostEvent *event)
{
    struct perf_event_mmap_page *page = event->page;
    size_t size = qemu_real_host_page_size();
    const char *ring = (const char *)page + size;
    uint64_t head = qatomic_read__nocheck(&page->data_head);
    VPMUInterrupts taken = {};

    smp_rmb(); /* The head, then the records before it. */
    for (uint64_t tail = page->data_tail; tail < head;) {
        const struct perf_event_header *record =
            (const void *)(ring + tail % size);

        taken.count += record->type == PERF_RECORD_SAMPLE;
        /* What was lost may have been such a record. */
        taken.throttled |= record->type == PERF_RECORD_THROTTLE ||
                          record->type == PERF_RECORD_LOST;
        tail += record->size;
    }
    if (head != page->data_tail) {
        smp_mb(); /* The records, then their release. */
        page->data_tail = head;
    }
    return taken;
}

bool vpmu_host_event_may_peek(const VPMUHostEvent *event)
{
    return event->page->cap_user_rdpmc && event->page->index;
}
