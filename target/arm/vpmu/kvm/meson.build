# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: ['CONFIG_VPMU', 'CONFIG_KVM'], if_true: files('kvm.c'))
