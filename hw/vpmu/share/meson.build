# SPDX-License-Identifier: GPL-2.0-or-later

if host_os == 'linux'
  system_ss.add(when: ['CONFIG_VPMU', 'CONFIG_VIRTIO_PCI'],
                if_true: files('virtio-fs-relay.c'))
endif
