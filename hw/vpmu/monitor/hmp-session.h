/*
 * Virtual PMU: vpmu_record and vpmu_stop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MONITOR_HMP_SESSION_H
#define HW_VPMU_MONITOR_HMP_SESSION_H

void vpmu_hmp_record(Monitor *mon, const QDict *qdict);
void vpmu_hmp_stop(Monitor *mon, const QDict *qdict);

#endif
