/*
 * A workload of device accesses: a driver in user space for QEMU's edu device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include "rounds.h"

#define DEVICE "/sys/bus/pci/devices/0000:00:10.0/"
#define REGISTERS_SIZE 256
#define REQUESTS 100000
/* It reads as the complement of what was last written. */
#define LIVENESS_CHECK 1

static uint32_t *registers;

void workload_prepare(void)
{
    if (write(open(DEVICE "enable", O_WRONLY), "1", 1) != 1) {
        err(EXIT_FAILURE, "cannot enable the device");
    }
    registers = mmap(NULL, REGISTERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                     open(DEVICE "resource0", O_RDWR), 0);
    if (registers == MAP_FAILED) {
        err(EXIT_FAILURE, "cannot map the device");
    }
}

Round workload_round(void)
{
    uint32_t *check = &registers[LIVENESS_CHECK];
    Round round = { .steps = REQUESTS };

    for (uint32_t number = 0; number < REQUESTS; number++) {
        __atomic_store_n(check, number, __ATOMIC_RELAXED);
        if (__atomic_load_n(check, __ATOMIC_RELAXED) != ~number) {
            errx(EXIT_FAILURE, "the device has not answered");
        }
        round.checksum += number;
    }
    return round;
}
