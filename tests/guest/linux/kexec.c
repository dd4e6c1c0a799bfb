/*
 * kexec KERNEL COMMAND-LINE: boots a kernel from the running one
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <linux/kexec.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 3 &&
        !syscall(SYS_kexec_file_load, open(argv[1], O_RDONLY), -1,
                 strlen(argv[2]) + 1, argv[2], KEXEC_FILE_NO_INITRAMFS)) {
        reboot(RB_KEXEC);
    }
    perror("kexec");
    return 1;
}
