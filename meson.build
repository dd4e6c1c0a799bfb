# SPDX-License-Identifier: GPL-2.0-or-later
#
# QEMU cannot be a subproject, because its build starts from its own configure
# script. So this builds the core's unit tests directly, and QEMU through a
# command. It must not enter hw/ or target/, whose rules are QEMU's to read.

project('vpmu', 'c',
        version: '0.1.0',
        license: 'GPL-2.0-or-later',
        meson_version: '>=1.0.0',
        default_options: ['c_std=gnu11', 'warning_level=1'])

glib_dep = dependency('glib-2.0')
python = find_program('/usr/bin/python3')
launch = [python, '-I', files('scripts/launch.py')]

compile_qemu = [launch, 'compile_qemu', meson.project_build_root(),
                get_option('qemu_source')]

# Always stale: only QEMU's own ninja knows what an emulator depends on.
emulators = []
foreach arch : ['x86_64', 'aarch64']
  emulators += custom_target(
    output: 'qemu-' + arch,
    command: [compile_qemu, arch, 'full'],
    console: true,
    build_always_stale: true,
    build_by_default: true)
  custom_target(
    output: 'qemu-small-' + arch,
    command: [compile_qemu, arch, 'small'],
    console: true,
    build_always_stale: true)
endforeach

subdir('tests')
