# A key that a preset leaves out has its default. The preset `checkpoint` is all defaults.
checkpoint: {}
vanilla:
  redundancy: {kind: vanilla}
double:
  redundancy: {kind: double}

# These presets model published systems. docs/published-systems.md has the sources, and what each leaves out.
gemini:
  redundancy: {kind: group}
  on_failure: wait
bamboo:
  redundancy: {kind: compute}
  on_failure: takeover
oobleck:
  redundancy: {kind: peers}
  on_failure: templates
recycle:
  redundancy: {kind: peers}
  on_failure: reroute
torchft:
  redundancy: {kind: peers}
  on_failure: drop
checkfreq:
  checkpoint: {mode: lazy, max_overhead: 3.5%}
  on_failure: wait
varuna:
  checkpoint: {on_notice: true}
