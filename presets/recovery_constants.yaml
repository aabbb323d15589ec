# scripts/fit writes this file from measured/recoveries.yaml.
storage.per_node_gb: 3.84 # The GB/s that one node gets from typical storage.
storage.exponent: 0.67 # All n nodes together write at n to this power times that rate.

# These are the median factors on each source, with constants that were fitted without that source.
held_out_factor.all: 1.71
held_out_factor.bytecheckpoint: 2.02
held_out_factor.byterobust: 2.18
held_out_factor.dcp-ibm: 1.52
held_out_factor.ft-hsdp: 1.67
held_out_factor.megascale: 20.96
held_out_factor.ncclx: 1.58
held_out_factor.tenplex: 1.58
held_out_factor.torchsnapshot: 1.35
held_out_factor.trainmover: 1.73
