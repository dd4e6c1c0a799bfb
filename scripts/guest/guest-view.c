/*
 * Shows a perf on the host the symbols of a guest, in place of the host's.
 *
 * perf reads a JIT's map from /tmp whatever its options say, and falls back on
 * the running kernel's symbols. So scripts/perf loads this library into it.
 * $VPMU_GUEST_VIEW is a folder with the guest's "kallsyms" and maps.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each is looked for in the view, by its last name, and is mostly absent. */
static const char *const redirected[] = {
    "/tmp/perf-*.map",
    "*\\[kernel.kallsyms]*kallsyms",
    "/proc/kallsyms",
    "/proc/kcore",
    "/proc/modules",
    "/sys/kernel/notes",
    "/boot/vmlinux*",
};

static const char *seen_as(const char *path)
{
    static __thread char replacement[PATH_MAX];
    const char *view = getenv("VPMU_GUEST_VIEW");

    for (size_t i = 0; i < sizeof(redirected) / sizeof(*redirected); i++) {
        if (view && !fnmatch(redirected[i], path, 0)) {
            snprintf(replacement, sizeof(replacement), "%s%s", view,
                     strrchr(path, '/'));
            return replacement;
        }
    }
    return path;
}

#define NEXT(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open64(const char *path, int flags, ...)
{
    mode_t mode = 0;
    va_list rest;

    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
        va_start(rest, flags);
        mode = va_arg(rest, mode_t);
        va_end(rest);
    }
    return openat(AT_FDCWD, seen_as(path), flags, mode);
}

FILE *fopen64(const char *path, const char *mode)
{
    return NEXT(fopen64)(seen_as(path), mode);
}

int access(const char *path, int mode)
{
    return faccessat(AT_FDCWD, seen_as(path), mode, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
