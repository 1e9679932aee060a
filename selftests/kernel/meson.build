# SPDX-License-Identifier: MIT

# Each program, and what it needs beyond the C library.
kselftests = {
  'arguments': [],
  'binding': [],
  'buffer': [],
  'contiguous': [],
  'copiers': [],
  'counts': [],
  'cycles': [],
  'dmabuf': [libdrm_dep],
  'fail_nth': [],
  'fence': [],
  'iommu': [],
  'isolation': [],
  'lifetime': [],
  'limits': [],
  'measure': [],
  'power': [],
  'recovery': [],
  'stream': [],
  'streamers': [],
  'stress': [],
  'tag': [],
  'transfer': [],
  'unlisted': [],
  'uring': [liburing_dep],
  'verifier': [],
}

kselftest_support = static_library(
  'kselftest',
  'client.c', 'gate.c', 'model.c', 'op.c', 'process.c', 'rig.c',
  dependencies: selftests_dep,
)

foreach name, deps : kselftests
  if deps.length() == 0 or deps[0].found()
    executable(
      'kselftest-' + name, name + '.c',
      # The harness defines global functions that it does not declare.
      c_args: '-Wno-missing-prototypes',
      dependencies: [kselftest_dep, deps],
      link_with: kselftest_support,
    )
  endif
endforeach
