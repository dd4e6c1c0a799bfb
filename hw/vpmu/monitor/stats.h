/*
 * Virtual PMU: the query-stats provider
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MONITOR_STATS_H
#define HW_VPMU_MONITOR_STATS_H

void vpmu_stats_register(void);

#endif
