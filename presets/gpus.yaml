# GPU presets. The figures are the makers' for the SXM and OAM parts (dense TFLOP/s), with the links of their
# usual servers. `nics` and the inter-node bandwidth are for 8 GPUs, and scale with `gpus_per_node`. Latencies
# and the hosts' usable bandwidths are our own round estimates. The links' efficiencies are in constants.yaml.
# `memory` is what the driver reports. For the H100 and later GPUs it differs from the data sheet, and is
# taken from users' reports.
v100-16gb: &v100
  gpu: &v100_chip
    {generation: volta, memory: 16GiB, tflops: 125, fp32_tflops: 15.7, fp8_tflops: 0, memory_bandwidth: 900GB/s,
     multiprocessors: 80}
  intra_node: {bandwidth: 150GB/s, latency: 2us}
  inter_node: {bandwidth: 400Gbps, nics: 4, latency: 5us}
  host: {memory: 512GB, memory_bandwidth: 100GB/s, pcie: 12GB/s}
v100-32gb:
  <<: *v100
  gpu: {<<: *v100_chip, memory: 32GiB}
a100-40gb: &a100
  gpu: &a100_chip
    {generation: ampere, memory: 40GiB, tflops: 312, fp32_tflops: 156, fp8_tflops: 0, memory_bandwidth: 1555GB/s,
     multiprocessors: 108}
  intra_node: {bandwidth: 300GB/s, latency: 2us}
  inter_node: {bandwidth: 1600Gbps, nics: 8, latency: 5us}
  host: {memory: 1TB, memory_bandwidth: 200GB/s, pcie: 25GB/s}
a100-80gb:
  <<: *a100
  gpu: {<<: *a100_chip, memory: 80GiB, memory_bandwidth: 2039GB/s}
  host: {memory: 2TB, memory_bandwidth: 200GB/s, pcie: 25GB/s}
h100-80gb: &h100
  gpu: &h100_chip
    {generation: hopper, memory: 81559MiB, tflops: 989, fp32_tflops: 495, fp8_tflops: 1979, memory_bandwidth: 3350GB/s,
     multiprocessors: 132}
  intra_node: {bandwidth: 450GB/s, latency: 2us}
  inter_node: {bandwidth: 3200Gbps, nics: 8, latency: 5us}
  host: {memory: 2TB, memory_bandwidth: 200GB/s, pcie: 50GB/s}
h800: # an H100 with less NVLink: 400 GB/s in both directions together (NVIDIA's H800 data sheet)
  <<: *h100
  intra_node: {bandwidth: 200GB/s, latency: 2us}
h200-141gb:
  <<: *h100
  gpu: {<<: *h100_chip, memory: 143771MiB, memory_bandwidth: 4800GB/s}
b200-180gb: &b200
  <<: *h100
  gpu: &b200_chip
    {generation: blackwell, memory: 183359MiB, tflops: 2250, fp32_tflops: 1100, fp8_tflops: 4500,
     memory_bandwidth: 7700GB/s, multiprocessors: 148}
  intra_node: {bandwidth: 900GB/s, latency: 2us}
gb200: &gb200 # a node is a tray of four GPUs, linked to its Grace CPUs by NVLink-C2C
  <<: *b200
  gpu: &gb200_chip
    {<<: *b200_chip, memory: 189471MiB, tflops: 2500, fp32_tflops: 1250, fp8_tflops: 5000, memory_bandwidth: 8TB/s}
  host: {memory: 960GB, memory_bandwidth: 800GB/s, pcie: 200GB/s}
gb300: # NVIDIA's GB300 NVL72 specification: the arithmetic of the GB200 above fp4, 288 GB, and an 800 Gbps NIC for each GPU
  <<: *gb200
  gpu: {<<: *gb200_chip, memory: 288GB}
  inter_node: {bandwidth: 6400Gbps, nics: 8, latency: 5us}
b300: # the figures are those of the HGX B300
  <<: *b200
  gpu: {<<: *b200_chip, memory: 275040MiB}
  inter_node: {bandwidth: 6400Gbps, nics: 8, latency: 5us}
  host: {memory: 2TB, memory_bandwidth: 200GB/s, pcie: 100GB/s}
mi300x: &mi300x
  <<: *h100
  gpu: &mi300x_chip
    {generation: cdna3, memory: 196592MiB, tflops: 1307, fp32_tflops: 654, fp8_tflops: 2615, memory_bandwidth: 5300GB/s,
     multiprocessors: 304}
  intra_node: {bandwidth: 448GB/s, latency: 2us}
mi325x: # AMD's MI325X data sheet: the MI300X with 256 GB of HBM3E
  <<: *mi300x
  gpu: {<<: *mi300x_chip, memory: 256GiB, memory_bandwidth: 6TB/s}
mi355x: # AMD's MI355X data sheet; it has no TF32, and seven links of 76.8 GB/s in each direction
  <<: *mi300x
  gpu:
    {generation: cdna4, memory: 288GiB, tflops: 2517, fp32_tflops: 157, fp8_tflops: 5033, memory_bandwidth: 8TB/s,
     multiprocessors: 256}
  intra_node: {bandwidth: 538GB/s, latency: 2us}
