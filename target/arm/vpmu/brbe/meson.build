# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: 'CONFIG_VPMU', if_true: files('brbe.c', 'sysregs.c'))
