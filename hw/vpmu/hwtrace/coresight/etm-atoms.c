/*
 * Virtual PMU: the atom packets of an ETMv4 or ETE instruction trace
 *
 * Atoms are most of a trace, and each byte costs the guest time to store.  A
 * choice among the formats at run time would cost as much in mispredicts, so a
 * table has the fewest packets for each short sequence.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/etm-atoms.h"

#define MOST_IN_ENTRY 12

/* Formats 1 to 3 have a bit for each atom, the oldest lowest. */
static const uint8_t bitwise_headers[] = { 0xf6, 0xd8, 0xf8 };

/* Formats 4 and 5, the oldest first.  E is taken, and N is not. */
static const struct {
    const char *atoms;
    uint8_t header;
} patterns[] = {
    { "NEEE", 0xdc }, { "NNNN", 0xdd }, { "NENE", 0xde }, { "ENEN", 0xdf },
    { "NEEEE", 0xf5 }, { "NNNNN", 0xd5 }, { "NENEN", 0xd6 }, { "ENENE", 0xd7 },
};

/* Format 6 is at least this many taken branches, and one of either outcome. */
#define SHORTEST_RUN 3
#define RUN 0xc0
#define RUN_ENDS_NOT_TAKEN 0x20

/* By VPMUOutcomes: up to four packets, the first lowest. */
static uint32_t packets_for[2 << MOST_IN_ENTRY];

/* Each packet has its top bit set. */
static unsigned size_of(uint32_t packets)
{
    return (63 - __builtin_clzll((uint64_t)packets << 1 | 1)) / 8;
}

/* The one packet that stands for @atoms, or 0 if there is none. */
static uint8_t single_packet(const char *atoms)
{
    size_t count = strlen(atoms);
    uint8_t bits = 0;

    if (count <= G_N_ELEMENTS(bitwise_headers)) {
        for (size_t i = 0; i < count; i++) {
            bits |= (atoms[i] == 'E') << i;
        }
        return bitwise_headers[count - 1] | bits;
    }
    if (strspn(atoms, "E") >= count - 1) {
        return RUN | (count - 1 - SHORTEST_RUN) |
               (atoms[count - 1] == 'E' ? 0 : RUN_ENDS_NOT_TAKEN);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (g_str_equal(atoms, patterns[i].atoms)) {
            return patterns[i].header;
        }
    }
    return 0;
}

/* Tries each last packet, after the entry for the atoms before it. */
static uint32_t fewest_packets(VPMUOutcomes atoms)
{
    char letters[MOST_IN_ENTRY + 1] = "";
    char *last = letters + MOST_IN_ENTRY;
    uint64_t best = UINT64_MAX;

    while (atoms != VPMU_NO_OUTCOMES) {
        uint64_t packet;

        *--last = atoms & 1 ? 'E' : 'N';
        atoms >>= 1;
        packet = single_packet(last);
        if (packet) {
            best = MIN(best, packets_for[atoms] |
                             packet << 8 * size_of(packets_for[atoms]));
        }
    }
    return best;
}

void vpmu_etm_atoms_init(void)
{
    static gsize done;

    if (g_once_init_enter(&done)) {
        for (size_t i = VPMU_NO_OUTCOMES + 1; i < G_N_ELEMENTS(packets_for);
             i++) {
            packets_for[i] = fewest_packets(i);
        }
        g_once_init_leave(&done, true);
    }
}

/* Of the @left newest of @atoms, as many of the oldest as an entry has. */
static inline uint32_t take_entry(VPMUOutcomes atoms, unsigned *left)
{
    unsigned count = MIN(*left, MOST_IN_ENTRY);

    *left -= count;
    return packets_for[vpmu_last_outcomes(atoms >> *left, count)];
}

/* Two entries at a time, so that the loop seldom goes round. */
void vpmu_etm_put_atoms(VPMUAuxRing *ring, VPMUOutcomes atoms)
{
    unsigned left = vpmu_outcomes_count(atoms);

    do {
        uint32_t first = take_entry(atoms, &left);
        uint64_t second = take_entry(atoms, &left);

        vpmu_aux_put(ring, first | second << 8 * size_of(first),
                     size_of(first) + size_of(second));
    } while (left);
}
