checkpoint: &checkpoint
  redundancy: {kind: none}
  checkpoint: {every: auto, mode: async}
  on_failure: replan
  grow: always
vanilla:
  <<: *checkpoint
  redundancy: {kind: vanilla}
double:
  <<: *checkpoint
  redundancy: {kind: double}

# Published systems. docs/published-systems.md has the sources, and what each model leaves out.
gemini:
  <<: *checkpoint
  redundancy: {kind: group}
  on_failure: wait
bamboo:
  <<: *checkpoint
  redundancy: {kind: compute}
  on_failure: takeover
oobleck:
  <<: *checkpoint
  redundancy: {kind: peers}
  on_failure: templates
recycle:
  <<: *checkpoint
  redundancy: {kind: peers}
  on_failure: reroute
torchft:
  <<: *checkpoint
  redundancy: {kind: peers}
  on_failure: drop
checkfreq:
  <<: *checkpoint
  checkpoint: {every: auto, mode: lazy, max_overhead: 3.5%}
  on_failure: wait
varuna:
  <<: *checkpoint
  checkpoint: {every: auto, mode: async, on_notice: true}
