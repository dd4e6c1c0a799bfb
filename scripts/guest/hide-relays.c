/*
 * Keeps perf from taking the relays of run-job.sh for a user's pipeline.
 *
 * When its stdout is a pipe, perf record writes the profile there and not to
 * perf.data; likewise perf report reads a piped stdin. The command's streams
 * are always pipes, because nothing else both streams and can be reopened as
 * /dev/stdout. So perf is linked with this library, in which those pipes,
 * and no others, look like character devices.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

static bool is_file(const struct stat64 *status, const char *path)
{
    struct stat64 other;

    return stat64(path, &other) == 0 &&
           other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fstat64(int fd, struct stat64 *status)
{
    if (fstatat64(fd, "", status, AT_EMPTY_PATH) < 0) {
        return -1;
    }
    if (S_ISFIFO(status->st_mode) &&
        (is_file(status, "/run/stdin") || is_file(status, "/run/stdout") ||
         is_file(status, "/run/stderr"))) {
        status->st_mode = (status->st_mode & ~S_IFMT) | S_IFCHR;
    }
    return 0;
}
