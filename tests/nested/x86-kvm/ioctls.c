/*
 * A stand-in for KVM on Intel: the calls that it takes from QEMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "stand-in.h"

#define RUN_SIZE 0x3000
#define CAP_MASKED_EVENTS 226
#define DELIVERY_MODE 0x700
#define AS_NMI 0x400

#define REAL(name) ((typeof(&(name)))dlsym(RTLD_NEXT, #name))

static int system_fd = -1;
static struct kvm_run *run;

bool is_old(void)
{
    return getenv("STAND_IN_OLD");
}

static int new_descriptor(void)
{
    int fd = memfd_create("kvm", MFD_CLOEXEC);

    return ftruncate(fd, RUN_SIZE) ? -errno : fd;
}

static int check_extension(uintptr_t capability)
{
    static const uint16_t present[] = {
        KVM_CAP_ADJUST_CLOCK, KVM_CAP_DEBUGREGS,
        KVM_CAP_DESTROY_MEMORY_REGION_WORKS, KVM_CAP_EXT_CPUID,
        KVM_CAP_GET_MSR_FEATURES, KVM_CAP_IMMEDIATE_EXIT,
        KVM_CAP_INTERNAL_ERROR_DATA, KVM_CAP_IOEVENTFD,
        KVM_CAP_IOEVENTFD_ANY_LENGTH, KVM_CAP_IRQCHIP, KVM_CAP_IRQFD,
        KVM_CAP_JOIN_MEMORY_REGIONS_WORKS, KVM_CAP_MP_STATE,
        KVM_CAP_NR_VCPUS, KVM_CAP_PMU_EVENT_FILTER, KVM_CAP_READONLY_MEM,
        KVM_CAP_SET_IDENTITY_MAP_ADDR, KVM_CAP_SET_TSS_ADDR, KVM_CAP_SIGNAL_MSI,
        KVM_CAP_USER_MEMORY, KVM_CAP_VCPU_EVENTS, KVM_CAP_X86_MSR_FILTER,
        KVM_CAP_X86_ROBUST_SINGLESTEP, KVM_CAP_X86_USER_SPACE_MSR,
        KVM_CAP_XSAVE,
    };

    for (unsigned i = 0; i < ARRAY_SIZE(present); i++) {
        if (capability == present[i]) {
            return 1;
        }
    }
    return capability == KVM_CAP_IRQ_ROUTING ? 1024 :
           capability == KVM_CAP_MCE ? 32 :
           capability == CAP_MASKED_EVENTS && !is_old();
}

static int list_msr(struct kvm_msr_list *list, uint32_t msr)
{
    bool has_room = list->nmsrs;

    list->nmsrs = 1;
    if (has_room) {
        list->indices[0] = msr;
    }
    return has_room ? 0 : -E2BIG;
}

/* It stops at the first that is refused, and says how many came before. */
static int transfer_msrs(int fd, struct kvm_msrs *msrs, bool writes)
{
    for (unsigned i = 0; i < msrs->nmsrs; i++) {
        struct kvm_msr_entry *entry = &msrs->entries[i];
        uint64_t value = entry->data;

        if (fd == system_fd) {
            value = FULL_WIDTH_WRITES;
        } else if (writes ? !write_msr(entry->index, value, true)
                          : !read_msr(entry->index, &value)) {
            return (int)i;
        }
        entry->data = value;
    }
    return (int)msrs->nmsrs;
}

static int create_vcpu(void)
{
    int fd = new_descriptor();

    run = mmap(NULL, RUN_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return fd;
}

static int enable_capability(const struct kvm_enable_cap *request)
{
    if (request->cap == KVM_CAP_X86_USER_SPACE_MSR) {
        exits_on_filter = request->args[0] & KVM_MSR_EXIT_REASON_FILTER;
    }
    return 0;
}

static int serve(int fd, uint32_t request, void *argument)
{
    switch (request) {
    case KVM_GET_API_VERSION:
        return KVM_API_VERSION;
    case KVM_CHECK_EXTENSION:
        return check_extension((uintptr_t)argument);
    case KVM_CREATE_VM:
        return new_descriptor();
    case KVM_CREATE_VCPU:
        return create_vcpu();
    case KVM_GET_VCPU_MMAP_SIZE:
        return RUN_SIZE;
    case KVM_ENABLE_CAP:
        return enable_capability(argument);
    case KVM_GET_MSR_INDEX_LIST:
        return list_msr(argument, MSR_MISC_ENABLE);
    case KVM_GET_MSR_FEATURE_INDEX_LIST:
        return list_msr(argument, MSR_PERF_CAPABILITIES);
    case KVM_GET_MSRS:
    case KVM_SET_MSRS:
        return transfer_msrs(fd, argument, request == KVM_SET_MSRS);
    case KVM_GET_SUPPORTED_CPUID:
        return get_supported_cpuid(argument);
    case KVM_SET_CPUID2:
        return set_cpuid(argument);
    case KVM_GET_CPUID2:
        return get_cpuid(argument);
    case KVM_X86_SET_MSR_FILTER:
        return set_msr_filter(argument);
    case KVM_SET_PMU_EVENT_FILTER:
        return set_event_filter(argument);
    case KVM_GET_LAPIC:
        memcpy(argument, &lapic, sizeof(lapic));
        return 0;
    case KVM_SET_LAPIC:
        memcpy(&lapic, argument, sizeof(lapic));
        return 0;
    case KVM_SIGNAL_MSI:
        nmis += (((struct kvm_msi *)argument)->data & DELIVERY_MODE) == AS_NMI;
        return 1;
    case KVM_RUN:
        return run_guest(run);
    default:
        if (_IOC_DIR(request) == _IOC_READ) {
            memset(argument, 0, _IOC_SIZE(request));
        }
        return 0;
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    void *argument;
    int result;

    va_start(rest, request);
    argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != KVMIO) {
        return REAL(ioctl)(fd, request, argument);
    }
    result = serve(fd, request, argument);
    errno = result < 0 ? -result : errno;
    return result < 0 ? -1 : result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open64(const char *path, int flags, ...)
{
    va_list rest;
    int mode;

    va_start(rest, flags);
    mode = va_arg(rest, int);
    va_end(rest);
    if (strcmp(path, "/dev/kvm") != 0) {
        return REAL(open64)(path, flags, mode);
    }
    system_fd = new_descriptor();
    return system_fd;
}

/* Our guest is a loop in user mode, so its events must count there. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    va_list rest;
    void *words[6];

    va_start(rest, number);
    for (unsigned i = 0; i < ARRAY_SIZE(words); i++) {
        words[i] = va_arg(rest, void *);
    }
    va_end(rest);
    if (number == SYS_perf_event_open) {
        struct perf_event_attr *attr = words[0];

        attr->exclude_kernel |= attr->exclude_host;
        attr->exclude_host = false;
    }
    return REAL(syscall)(number, words[0], words[1], words[2], words[3],
                         words[4], words[5]);
}
