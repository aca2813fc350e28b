tc = get_option('tc')
libbpf = dependency('libbpf', version: '>=1.0', required: tc)
clang = find_program('clang', required: tc)
bpftool = find_program('bpftool', dirs: ['/usr/sbin'], required: tc)
has_tc = libbpf.found() and clang.found() and bpftool.found()

if not has_tc
  tc_sources = files('absent.c')
  tc_needs = []
  subdir_done()
endif

# Debian keeps <asm/types.h> under the machine's triplet, where clang does not look for BPF.
triplet = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
bpf_flags = ['-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-ffreestanding', '-fno-strict-aliasing',
  '-I', meson.project_source_root(), '-I', meson.project_source_root() / 'include',
  '-Wall', '-Wextra', '-Wshadow', '-idirafter', '/usr/include' / triplet,
  '-idirafter', libbpf.get_variable('includedir')] + (get_option('werror') ? ['-Werror'] : [])

placer_object = custom_target(input: 'placer.bpf.c', output: 'placer.bpf.o', depfile: 'placer.d',
  command: [clang, bpf_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
# Linking leaves out the debugging sections, which would be most of the skeleton.
placer_linked = custom_target(input: placer_object, output: 'placer.o',
  command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'])
placer_skeleton = custom_target(input: placer_linked, output: 'placer.skel.h', capture: true,
  command: ['sh', '-ec', 'echo // NOLINTBEGIN; "$@"; echo // NOLINTEND', 'sh',
    bpftool, 'gen', 'skeleton', '@INPUT@', 'name', 'wb_placer_skeleton'])

tc_sources = files('generation.c', 'hook.c', 'offload.c', 'path_states.c', 'programs.c')
tc_sources += placer_skeleton
tc_needs = [libbpf]
