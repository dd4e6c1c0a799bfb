/*
 * The guest's side of hw/vpmu/profile/device.c.
 *
 *   profile-agent pause               stops the machine, to be saved
 *   profile-agent all|user COMMAND... runs COMMAND, and exits as it does
 *
 * It counts COMMAND's instructions as perf stat would, and the profile counts
 * just while that counter does. It also has the kernel write a record for each
 * mapping of code, which QEMU reads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* As in hw/vpmu/profile/device.c */
#define DEVICE_ALIAS "pci:v00001AF4d000010F6"
enum { PAUSE, RING, START, STOP };

typedef volatile uint64_t Register; /* Each write is a command. */

#define RING_PAGES 4
#define FAILURE 125

static FILE *open_in(const char *folder, const char *name, const char *mode)
{
    char path[256];
    FILE *file;

    snprintf(path, sizeof(path), "%s/%s", folder, name);
    file = fopen(path, mode);
    if (!file) {
        err(FAILURE, "cannot open %s", path);
    }
    return file;
}

static bool is_profiler(const char *device)
{
    FILE *file = open_in(device, "modalias", "re");
    char alias[sizeof(DEVICE_ALIAS)];
    bool matches = fgets(alias, sizeof(alias), file) &&
                   !strcmp(alias, DEVICE_ALIAS);

    fclose(file);
    return matches;
}

static Register *map_registers(void)
{
    glob_t devices;

    if (glob("/sys/bus/pci/devices/[0-9a-f]*", 0, NULL, &devices)) {
        errx(FAILURE, "the guest has no PCI devices");
    }
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *device = devices.gl_pathv[i];
        void *registers;
        FILE *file;

        if (!is_profiler(device)) {
            continue;
        }
        file = open_in(device, "enable", "we");
        fputs("1", file);
        fclose(file);
        file = open_in(device, "resource0", "r+e");
        registers = mmap(NULL, getauxval(AT_PAGESZ), PROT_READ | PROT_WRITE,
                         MAP_SHARED, fileno(file), 0);
        fclose(file);
        if (registers == MAP_FAILED) {
            err(FAILURE, "cannot map the profiler's registers");
        }
        return registers;
    }
    errx(FAILURE, "the guest has no profiler");
}

static int open_event(struct perf_event_attr event, pid_t process, int cpu)
{
    long fd;

    event.size = sizeof(event);
    event.disabled = event.enable_on_exec = event.inherit = true;
    fd = syscall(SYS_perf_event_open, &event, process, cpu, -1,
                 PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        err(FAILURE, "cannot count instructions on this machine");
    }
    return (int)fd;
}

static uintptr_t open_ring(pid_t process, int cpu)
{
    size_t size = (size_t)(1 + RING_PAGES) * getauxval(AT_PAGESZ);
    int fd = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
        .mmap = true, .mmap2 = true, .build_id = true,
        .comm = true, .comm_exec = true, .task = true,
    }, process, cpu);
    void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_POPULATE, fd, 0);

    if (ring == MAP_FAILED) {
        err(FAILURE, "cannot map a ring of perf records");
    }
    return (uintptr_t)ring;
}

/* It is no file, so the host has no other way to its symbols. */
static void save_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const Elf64_Ehdr *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
    FILE *file = open_in("/run/results", "vdso", "we");

    if (vdso) {
        fwrite(vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize,
               1, file);
    }
    fclose(file);
}

static void execute(Register *registers, int gate, char **command)
{
    char byte;

    if (read(gate, &byte, 1) != 1) {
        _exit(FAILURE);
    }
    registers[START] = 0;
    execvp(command[0], command);
    err(errno == ENOENT ? 127 : 126, "%s", command[0]);
}

static int profile(Register *registers, bool is_user_only, char **command)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    int gate[2], counter, status;
    uint64_t count;
    sigset_t all;
    pid_t child;

    save_vdso();
    child = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (child < 0) {
        err(FAILURE, "cannot start the command");
    } else if (!child) {
        close(gate[1]);
        execute(registers, gate[0], command);
    }
    /* A signal to the whole group must leave this to finish the profile. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    counter = open_event((struct perf_event_attr) {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
        .pinned = true, .exclude_kernel = is_user_only,
        .exclude_hv = is_user_only,
    }, child, -1);
    for (int cpu = 0; cpu < cpus; cpu++) {
        registers[RING] = open_ring(child, cpu);
    }

    if (write(gate[1], "", 1) != 1 || waitpid(child, &status, 0) < 0 ||
        ioctl(counter, PERF_EVENT_IOC_DISABLE, 0) ||
        read(counter, &count, sizeof(count)) != sizeof(count)) {
        err(FAILURE, "cannot count the command's instructions");
    }
    registers[STOP] = count;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    program_invocation_short_name = "vpmu";
    if (argc == 2 && !strcmp(argv[1], "pause")) {
        map_registers()[PAUSE] = 0;
        return 0;
    }
    if (argc < 3) {
        errx(FAILURE, "there is no command to profile");
    }
    return profile(map_registers(), !strcmp(argv[1], "user"), argv + 2);
}
