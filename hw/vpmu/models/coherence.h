/*
 * Virtual PMU: keeping one vCPU's caches coherent with the others'
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_COHERENCE_H
#define HW_VPMU_MODELS_COHERENCE_H

#include "hw/vpmu/models/models.h"

/* Before any model runs: from now on, @m shares @directory. */
void vpmu_coherence_init(VPMUModels *m, VPMUDirectory *directory);

/* The L2 is about to be emptied, or to stop. */
void vpmu_coherence_drop_all(VPMUModels *m);

/* As vpmu_models_fill() */
VPMULevel vpmu_coherent_fill(VPMUModels *m, uint64_t line, bool writes);

#endif
