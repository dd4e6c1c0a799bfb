/*
 * Makes perf write a profile to a shared folder in batches.
 *
 * A write there sleeps until the host has answered. When perf records context
 * switches, as it does for a hardware trace, that sleep makes new records, and
 * so another write. perf ends only when it finds nothing new, which is never.
 * So perf is linked with this library, in which small writes wait in memory.
 * perf seeks before it reads its file back, and that empties the batch.
 *
 * It also lists each profile that outlives the guest, for keep-symbols.sh.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BATCH_SIZE 65536
#define DESCRIPTORS 4096
/* perf opens a profile with these, and nothing else. */
#define PROFILE_FLAGS (O_CREAT | O_RDWR | O_TRUNC)
#define COPIED_FOLDER "/run/cwd/"

struct batch {
    /* A child must not write its copy. */
    pid_t owner;
    size_t used;
    char bytes[BATCH_SIZE];
};

/* No two of perf's threads use one file at a time. */
static struct batch *batches[DESCRIPTORS];

static struct batch *batch_of(int fd)
{
    struct batch *batch = fd >= 0 && fd < DESCRIPTORS ? batches[fd] : NULL;

    return batch && batch->owner == getpid() ? batch : NULL;
}

/* perf has taken these bytes for written, so a failure must end it. */
static void flush(int fd)
{
    struct batch *batch = batch_of(fd);

    for (size_t done = 0; batch && done < batch->used;) {
        long count = syscall(SYS_write, fd, batch->bytes + done,
                             batch->used - done);

        if (count < 0 && errno != EINTR) {
            perror("perf: cannot write the profile");
            _exit(EXIT_FAILURE);
        }
        done += count < 0 ? 0 : count;
    }
    if (batch) {
        batch->used = 0;
    }
}

static __attribute__((destructor)) void flush_all(void)
{
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        flush(fd);
    }
}

static void list_profile(const char *path, bool is_shared)
{
    char real[PATH_MAX];
    FILE *list;

    if (!realpath(path, real) ||
        (!is_shared &&
         strncmp(real, COPIED_FOLDER, strlen(COPIED_FOLDER)) != 0)) {
        return;
    }
    list = fopen("/run/profiles", "ae");
    if (list) {
        fprintf(list, "%s\n", real);
        fclose(list);
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open64(const char *path, int flags, ...)
{
    struct statfs file_system;
    mode_t mode = 0;
    va_list rest;
    int fd;

    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
        va_start(rest, flags);
        mode = va_arg(rest, mode_t);
        va_end(rest);
    }
    fd = openat(AT_FDCWD, path, flags, mode);
    if (fd < 0 || (flags & PROFILE_FLAGS) != PROFILE_FLAGS ||
        fstatfs(fd, &file_system)) {
        return fd;
    }
    list_profile(path, file_system.f_type == FUSE_SUPER_MAGIC);
    if (fd < DESCRIPTORS && file_system.f_type == FUSE_SUPER_MAGIC) {
        batches[fd] = calloc(1, sizeof(struct batch));
        if (batches[fd]) {
            batches[fd]->owner = getpid();
        }
    }
    return fd;
}

ssize_t write(int fd, const void *bytes, size_t count)
{
    struct batch *batch = batch_of(fd);

    if (batch && count > BATCH_SIZE - batch->used) {
        flush(fd);
    }
    if (!batch || count > BATCH_SIZE) {
        return syscall(SYS_write, fd, bytes, count);
    }
    memcpy(batch->bytes + batch->used, bytes, count);
    batch->used += count;
    return (ssize_t)count;
}

off64_t lseek64(int fd, off64_t offset, int whence)
{
    flush(fd);
    return syscall(SYS_lseek, fd, offset, whence);
}

int close(int fd)
{
    if (batch_of(fd)) {
        flush(fd);
        free(batches[fd]);
        batches[fd] = NULL;
    }
    return (int)syscall(SYS_close, fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
