/*
 * ping-pong N: makes N context switches, between two processes on one CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long switches = argc > 1 ? atol(argv[1]) : 0;
    int there[2], back[2];
    char ball = 0;
    pid_t child;

    if (pipe(there) || pipe(back)) {
        return 1;
    }
    child = fork();
    if (child < 0) {
        return 1;
    }
    for (long n = 0; n < switches; n += 2) {
        if (child ? write(there[1], &ball, 1) < 1 || read(back[0], &ball, 1) < 1
                  : read(there[0], &ball, 1) < 1 ||
                    write(back[1], &ball, 1) < 1) {
            return 1;
        }
    }
    return 0;
}
