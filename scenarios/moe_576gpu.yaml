# A mixture of experts on eight NVL72 racks for a month. Expert traffic has to stay on a rack's NVLink fabric,
# so each rack runs one stage on 16 of its 18 nodes. The rack's other two nodes are spares.
version: 1
name: moe_576gpu
model: trinity-large-400b
cluster: {like: gb200-576, nodes: 128, spares: 16, storage: {write: 50GB/s, read: 100GB/s}}
training:
  seq_len: 4096
  global_batch: 4096
layout:
  tp: 1
  pp: 8
  dp: 64
  ep: 8
  zero: 1
  placement: [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
    18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33,
    36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51,
    54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69,
    72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87,
    90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105,
    108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123,
    126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 140, 141]
until: {time: 30d}
recovery: {stack: tuned, ladder: [{regroup: 80%}, respawn]}
failures: {node_mtbf: 240d, repair: 20h} # about 4 failures in 1,000 node-days

policies:
  - {like: checkpoint, on_failure: wait}
  - {like: vanilla, on_failure: wait, redundancy: {send_every: 64 microbatches}} # once a step
  - {like: double, on_failure: wait, redundancy: {send_every: 64 microbatches}}
  - gemini
