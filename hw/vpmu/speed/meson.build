# SPDX-License-Identifier: GPL-2.0-or-later

if 'CONFIG_TCG' in config_all_accel
  specific_ss.add(when: 'CONFIG_VPMU', if_true: files('jump-cache.c'),
                  if_false: files('stubs.c'))
endif
