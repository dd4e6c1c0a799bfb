/*
 * Virtual PMU: the host kernel's perf events that have an AUX ring
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include "hw/vpmu/source/host/aux-event.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/trace.h"

static size_t control_size(void)
{
    return VPMU_AUX_CONTROL_PAGES * qemu_real_host_page_size();
}

/* A ring that its reader may write to is one that the kernel will not wrap. */
static void *map(int fd, size_t offset, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                        offset);

    return memory == MAP_FAILED ? NULL : memory;
}

bool vpmu_aux_event_open(VPMUAuxEvent *event, uint32_t pmu,
                         const VPMUAuxSpec *spec, size_t trace_size)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = pmu,
        .config = spec->config[0],
        .config1 = spec->config[1],
        .config2 = spec->config[2],
        .sample_period = spec->period,
        .disabled = true,
        .exclude_kernel = !spec->kernel,
        .exclude_hv = true,
        .aux_watermark = VPMU_AUX_WATERMARK,
    };
    int saved_errno;

    *event = (VPMUAuxEvent) {
        .fd = vpmu_host_open_attr(&attr, -1),
        .trace_size = trace_size,
    };
    if (event->fd < 0) {
        return false;
    }
    event->page = map(event->fd, 0, control_size());
    if (event->page) {
        event->page->aux_offset = control_size();
        event->page->aux_size = trace_size;
        event->trace = map(event->fd, control_size(), trace_size);
    }
    if (event->trace && vpmu_host_signal_this_thread(event->fd)) {
        return true;
    }
    saved_errno = errno;
    vpmu_aux_event_close(event);
    errno = saved_errno;
    return false;
}

void vpmu_aux_event_close(VPMUAuxEvent *event)
{
    trace_vpmu_host_close(event->fd);
    if (event->trace) {
        munmap((void *)event->trace, event->trace_size);
    }
    if (event->page) {
        munmap(event->page, control_size());
    }
    close(event->fd);
}

void vpmu_aux_event_enable(VPMUAuxEvent *event, bool enable)
{
    trace_vpmu_host_enable(event->fd, enable);
    ioctl(event->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
          0);
}

bool vpmu_aux_event_set_filter(VPMUAuxEvent *event, const char *filter)
{
    return !ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter);
}
