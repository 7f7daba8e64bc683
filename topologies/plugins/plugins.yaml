# Vendors' network plugins, as a default install has them.
# A topology that names none gets the first whose `network` and `hosts` it matches.
# `profile` holds the variables that a job may override, and `enforced` those that it may not. `protocols` lists what the
# plugin carries, and `offloads` rules out PAT. Each of `releases` adds `sets`, `latency`, `nvls_from` or `tuner` to those
# before it. `tuner.regions` names a file in tuners/, which lists polygons for each number of ranks on a node and each
# collective. A corner is a size and a number of ranks, and edges are straight in the logarithms of both.

# Source: github.com/aws/aws-ofi-nccl, src/platform-aws.cpp at each release, and RELEASENOTES.md for the NCCL that a
# release came out with.
aws-p5en:
  network: efa
  hosts: [{gpu: h200, speed: 200Gb/s}, {gpu: h200, cpu: intel}]
  tuner:
    regions: aws-p5en
    libraries: &aws_libraries [ofi, libnccl-ofi-tuner.so, libnccl-tuner-ofi.so, libnccl-net-ofi.so, libnccl-net.so]
  releases:
    - &aws_1_7 {version: "1.7", nccl: "2.18.1", latency: 75us}
    - &aws_1_8
      {version: "1.8", nccl: "2.19.4", sets: {NCCL_NET_FORCE_FLUSH: 0, NCCL_NVLSTREE_MAX_CHUNKSIZE: 524288}}
    - &aws_1_9 {version: "1.9", nccl: "2.21.5", sets: {NCCL_NVLS_CHUNKSIZE: 524288}}
    - &aws_1_10 {version: "1.10", nccl: "2.21.5", tuner: on_request}
    - &aws_1_15 {version: "1.15", nccl: "2.26.6", latency: 35us}
    - &aws_1_16
      {version: "1.16", nccl: "2.27.0", tuner: built_in, sets: {NCCL_BUFFSIZE: 8388608, NCCL_P2P_NET_CHUNKSIZE: 524288}}
    - &aws_1_17 {version: "1.17", nccl: "2.28.0", sets: {NCCL_NETDEVS_POLICY: "max:1"}}

aws-p5:
  network: efa
  hosts: [{gpu: h100}, {gpu: h200}]
  tuner: {regions: aws-p5, libraries: *aws_libraries}
  releases:
    - {version: "1.7", nccl: "2.18.1", latency: 75us, nvls_from: "2.18.5"}
    - *aws_1_8
    - *aws_1_9
    - *aws_1_10
    - *aws_1_16

aws-p6-b200:
  network: efa
  hosts: [{gpu: b200}]
  tuner: {regions: aws-p6-b200, libraries: *aws_libraries}
  releases: [*aws_1_7, *aws_1_8, *aws_1_9, *aws_1_15, *aws_1_16, *aws_1_17]

aws-p6-b300:
  network: efa
  hosts: [{gpu: b300}]
  tuner: {regions: aws-p6-b300, libraries: *aws_libraries}
  releases: [*aws_1_7, *aws_1_8, *aws_1_9, *aws_1_15, *aws_1_16]

aws-p6e:
  network: efa
  hosts: [{gpu: gb200}, {gpu: gb300}]
  releases: [*aws_1_7, *aws_1_8, *aws_1_9, *aws_1_15, *aws_1_16]

# The plugin leaves only Simple where a 128-byte write may arrive out of order, as p4d's logs show, and without GPUDirect.
aws-p4d:
  network: efa
  hosts: [{gpu: a100}]
  releases:
    - &aws_1_6 {version: "1.6", nccl: "2.17.1", sets: {NCCL_PROTO: Simple}}
    - *aws_1_7
    - *aws_1_16

aws-p3dn:
  network: efa
  hosts: [{gpu: v100}]
  releases: [*aws_1_6, {version: "1.7", nccl: "2.18.1", latency: 150us}]

aws-g7e:
  network: efa
  hosts: [{gpu: rtx-pro-6000}]
  releases: [*aws_1_15, *aws_1_16]

aws-other:
  network: efa
  releases:
    - *aws_1_6
    - {version: "1.7", nccl: "2.18.1", latency: 150us}
    - {version: "1.13", nccl: "2.23.4", latency: 75us}

# Source: github.com/google/nccl-plugin-gpudirecttcpx 3.1.9. It cannot receive into host memory, where LL's buffers are,
# and only Simple's kernels unpack. With no NCCL_DYNAMIC_CHUNK_SIZE its pieces have no size.
gcp-tcpx:
  network: tcpx
  offloads: true
  protocols: [Simple]
  profile: {NCCL_PROTO: Simple, NCCL_DYNAMIC_CHUNK_SIZE: 524288}

# Source: github.com/google/nccl-plugin-gpudirect-tcpxo 1.0.17, tcpxo_scripts/nccl-env-profile.sh. The checker that
# enforces it is closed. Users have seen it refuse the first two; that it enforces the next five is inferred.
gcp-tcpxo:
  network: tcpxo
  protocols: [LL128, Simple]
  enforced:
    NCCL_FASTRAK_NUM_FLOWS: 2
    NCCL_MIN_NCHANNELS: 4
    NCCL_BUFFSIZE: 8388608
    NCCL_P2P_NET_CHUNKSIZE: 524288
    NCCL_P2P_PCI_CHUNKSIZE: 524288
    NCCL_P2P_NVL_CHUNKSIZE: 1048576
    NCCL_CROSS_NIC: 0
  profile:
    NCCL_PROTO: Simple,LL128
    NCCL_NET_GDR_LEVEL: PIX
    NCCL_NVLSTREE_MAX_CHUNKSIZE: 131072
    NCCL_TUNER_PLUGIN: libnccl-tuner.so
  tuner: {libraries: [libnccl-tuner.so]}
