/*
 * Virtual PMU: the names of the structures that point to each other
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TYPEDEFS_H
#define HW_VPMU_TYPEDEFS_H

typedef struct VPMUCpu VPMUCpu;
typedef struct VPMUFrontEnd VPMUFrontEnd;
typedef struct VPMUKvmTarget VPMUKvmTarget;
typedef struct VPMUSession VPMUSession;
typedef struct VPMUSource VPMUSource;
typedef struct VPMUState VPMUState;
typedef struct VPMUTraceFormat VPMUTraceFormat;
typedef struct VPMUUnit VPMUUnit;

#endif
