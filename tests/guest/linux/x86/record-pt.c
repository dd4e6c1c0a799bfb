/*
 * Prints the Intel PT trace of a program's user mode, in hexadecimal
 *
 * perf would do, but it records no PT unless the CPU's vendor is Intel.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096ul
#define CONTROL_SIZE (9 * PAGE)
#define TRACE_SIZE (256 * PAGE)

/* pt, tsc and branch */
#define CONFIG 0x2401

static void *map(int fd, size_t offset, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                        (off_t)offset);

    if (memory == MAP_FAILED) {
        err(1, "cannot map the event");
    }
    return memory;
}

/* Takes the type of the PMU, and then the command. */
int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = argc > 2 ? atoi(argv[1]) : 0,
        .config = CONFIG,
        .disabled = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
    };
    struct perf_event_mmap_page *page;
    const unsigned char *trace;
    pid_t child = fork();
    int fd;

    if (!child) {
        raise(SIGSTOP);
        execv(argv[2], argv + 2);
        err(1, "%s", argv[2]);
    }
    waitpid(child, NULL, WUNTRACED);
    fd = (int)syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
    if (fd < 0) {
        err(1, "cannot open the event");
    }
    page = map(fd, 0, CONTROL_SIZE);
    page->aux_offset = CONTROL_SIZE;
    page->aux_size = TRACE_SIZE;
    trace = map(fd, CONTROL_SIZE, TRACE_SIZE);

    kill(child, SIGCONT);
    waitpid(child, NULL, 0);
    for (size_t i = 0; i < page->aux_head; i++) {
        printf("%02x", trace[i]);
    }
    return puts("") < 0;
}
