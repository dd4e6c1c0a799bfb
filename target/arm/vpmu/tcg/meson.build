# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: 'CONFIG_TCG', if_true: files('a32-classes.c'))
arm_ss.add(when: ['CONFIG_TCG', 'TARGET_AARCH64'],
           if_true: files('a64-classes.c', 'a64-mix.c', 'a64-operands.c'))
arm_ss.add(when: 'CONFIG_VPMU', if_true: files('exceptions.c'))
