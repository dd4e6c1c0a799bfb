/*
 * Where a guest stands while its boot is saved; see saved_boot.py.
 *
 * It writes a byte to the port on its stdin, and the host answers with a
 * struct Awakening and then the job, which goes to stdout. Descriptor 3 is
 * /dev/urandom.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <err.h>
#include <linux/random.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { RANDOM_FILENO = 3, SEED_SIZE = 32 };

/* What must differ between the guests that go on from one boot. */
struct Awakening {
    struct timespec now;
    uint8_t seed[SEED_SIZE];
};

/*
 * On a CPU with no random numbers of its own, Linux is still gathering them,
 * and reseeds only once it has been credited with enough.
 */
static void reseed(const uint8_t *seed)
{
    struct rand_pool_info *entropy = malloc(sizeof(*entropy) + SEED_SIZE);

    if (!entropy) {
        err(1, "cannot hold the seed");
    }
    entropy->entropy_count = 8 * SEED_SIZE;
    entropy->buf_size = SEED_SIZE;
    memcpy(entropy->buf, seed, SEED_SIZE);
    if (ioctl(RANDOM_FILENO, RNDADDENTROPY, entropy) < 0 ||
        ioctl(RANDOM_FILENO, RNDRESEEDCRNG) < 0) {
        err(1, "cannot seed the random numbers");
    }
    free(entropy);
}

int main(void)
{
    struct Awakening host;
    int byte;

    if (write(STDIN_FILENO, "\n", 1) != 1 ||
        fread(&host, sizeof(host), 1, stdin) != 1) {
        errx(1, "the host sent no job");
    }
    if (clock_settime(CLOCK_REALTIME, &host.now) < 0) {
        err(1, "cannot set the clock");
    }
    reseed(host.seed);
    while ((byte = getchar()) != EOF) {
        putchar(byte);
    }
    return fflush(stdout) != 0 || ferror(stdin);
}
