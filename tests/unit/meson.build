rig = declare_dependency(sources: 'rig.c', dependencies: [cmocka, control, dataplane])

# The fuzz targets use these too.
model = declare_dependency(
  link_with: static_library('model', 'draw_frame.c', 'draw_node.c', 'model.c', 'trial.c',
    dependencies: [cmocka, control, dataplane]),
  dependencies: rig)

virtual = declare_dependency(
  link_with: static_library('virtual', 'virtual.c', dependencies: [cmocka, control, dataplane]))

placers = declare_dependency(
  link_with: static_library('placers', 'placers.c', dependencies: [cmocka, control, dataplane]))

if has_tc
  kernel = declare_dependency(sources: 'kernel.c', dependencies: model,
    compile_args: '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()))
endif

foreach name : run_command(list_suites, meson.current_source_dir(), check: true).stdout().split()
  if name.startswith('tc') and not has_tc
    test(name, shell, args: skip_because + 'the tc placer is not built', suite: 'unit')
  else
    test(name, executable('test_' + name, 'test_' + name + '.c',
        dependencies: name.startswith('tc') ? kernel : [model, placers, virtual]),
      suite: 'unit', timeout: 300)
  endif
endforeach
