# SPDX-License-Identifier: GPL-2.0-or-later

subdir('host')
subdir('kvm')
subdir('tcg')
