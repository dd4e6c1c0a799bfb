/*
 * Virtual PMU: sessions for those who have no QMP client
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_RECORD_H
#define HW_VPMU_SESSION_RECORD_H

#include "hw/vpmu/device.h"

/* Creates the session @id, and does not start it. */
bool vpmu_record_create(VPMUState *s, const char *id,
                        const VPMURecordRequest *request, Error **errp);

/* Sees to the properties record and follow-calls, of a complete device. */
bool vpmu_record_from_start(VPMUState *s, Error **errp);

#endif
