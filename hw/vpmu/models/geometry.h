/*
 * Virtual PMU: the sizes of the modelled caches, TLBs and predictors
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_GEOMETRY_H
#define HW_VPMU_MODELS_GEOMETRY_H

typedef enum VPMULevel {
    VPMU_L1I,
    VPMU_L1D,
    VPMU_L2,
    VPMU_LLC,
    VPMU_LEVELS,
    /* Where a line comes from that no level has. */
    VPMU_MEMORY = VPMU_LEVELS,
    /* Another vCPU has the line too; or it has written to it, and alone has. */
    VPMU_PEER,
    VPMU_WRITER,
    VPMU_LINE_SOURCES
} VPMULevel;

/* A cache's size in bytes and its ways lie side by side. */
#define VPMU_SIZE_OF(level) (2 * (size_t)(level))
#define VPMU_WAYS_OF(level) (VPMU_SIZE_OF(level) + 1)

enum {
    VPMU_CACHE_LINE = VPMU_SIZE_OF(VPMU_LEVELS),
    VPMU_ITLB_ENTRIES,
    VPMU_DTLB_ENTRIES,
    VPMU_PREDICTOR_ENTRIES,
    VPMU_INDIRECT_ENTRIES,
    VPMU_RETURN_STACK,
    VPMU_DIMENSIONS
};

/* With no LLC, the L2 is the last level. */
typedef struct VPMUGeometry {
    uint64_t of[VPMU_DIMENSIONS];
} VPMUGeometry;

/* The name of the device's property. */
const char *vpmu_dimension_name(unsigned dimension);

/*
 * Fills in each 0 of @geometry from @cpu, or with a default where that has one
 * too.  Fails if the result cannot be built.
 */
bool vpmu_geometry_complete(VPMUGeometry *geometry, const VPMUGeometry *cpu,
                            GError **error);

#endif
