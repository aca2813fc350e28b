# Every test_NAME file is a suite, so none can be left out of a list. One that lacks a tool is
# still declared, and reports a skip with the reason. `./dev test` configures afresh on each run.
list_suites = ['sh', '-c', 'ls "$0" | sed -nE "s/^test_(.*)[.](c|py)$/\\1/p"']
shell = find_program('sh')
skip_because = ['-c', 'echo "$0"; exit 77']

cmocka = dependency('cmocka')
pytest = find_program('pytest-3', 'pytest', required: false)
pytest_runner = pytest.found() ? pytest : shell
pytest_args = (pytest.found() ? ['-q', '-rs', '-p', 'no:cacheprovider']
  : skip_because + 'pytest is not installed')
pytest_env = {
  'WAYBILL_BUILD': meson.project_build_root(),
  'WAYBILL_SANITIZE': get_option('b_sanitize'),
  'PYTHONDONTWRITEBYTECODE': '1',
}

subdir('unit')
subdir('fuzz')
subdir('system')
subdir('bench')
