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

# These presets model deployed systems, with their default or example settings. docs/deployed-systems.md has the
# sources, the values that are assumed, and what each leaves out.
slurm:
  on_failure: wait
  recovery: {detect: 5min, ladder: [restart], standby: cold}
torchelastic:
  on_failure: shrink
  patience: 30s
  recovery: {detect: 15s, ladder: [respawn], standby: warm}
nvrx:
  checkpoint: {tiers: [{in: disk, copies: 1}]}
  on_failure: shrink
  evict: {below: 0.75, after: 1min}
  recovery: {detect: 30s, hang_timeout: 1min, ladder: [{regroup: 80%}, respawn], standby: hot}
hyperpod:
  redundancy: {kind: peers}
  on_failure: wait
  recovery: {hang_timeout: 1min, ladder: [{regroup: 80%}, respawn], standby: hot}
multi-tier:
  checkpoint: {every: 30min, tiers: [{in: host, every: 10 steps, copies: 1}]}
  on_failure: wait
  recovery: {ladder: [respawn], standby: warm}
byterobust:
  checkpoint: {tiers: [{in: host, every: 1 step, copies: 1, mode: lazy}]}
  on_failure: wait
  evict: {below: 0.75, after: 50s}
  recovery: {detect: 10s, ladder: [respawn], standby: warm}
ft-hsdp:
  redundancy: {kind: peers}
  on_failure: drop
  stops: group
  recovery: {ladder: [respawn], standby: warm}
