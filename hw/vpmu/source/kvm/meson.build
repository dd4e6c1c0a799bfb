# SPDX-License-Identifier: GPL-2.0-or-later

if host_os == 'linux'
  system_ss.add(when: 'CONFIG_VPMU', if_true: files('source.c', 'watch.c'))
endif
