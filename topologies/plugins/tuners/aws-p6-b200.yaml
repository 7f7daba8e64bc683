# What the tuner of aws-ofi-nccl 1.21.1 picks on p6-b200.48xlarge. ../plugins.yaml explains the keys.
# Source of the coordinates: github.com/aws/aws-ofi-nccl, src/tuner/nccl_ofi_regions.cpp.
least_nodes: 3
ranks_per_node:
  8:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 16], [384KiB, 16], [384KiB, 1048576], [0, 1048576]]
      - pick: Tree/LL128
        channels: {from: 4MiB, to: 32MiB, largest_chunk_among: [16, 24, 32]}
        corners: [[384KiB, 1048576], [384KiB, 16], [4608KiB, 16], [17920KiB, 32], [39424KiB, 64], [55808KiB, 128],
                  [71168KiB, 256], [94720KiB, 1024], [103936KiB, 2048], [245462267, 1048576]]
      - pick: Ring/LL128
        corners: [[88576KiB, 128], [49664KiB, 64], [17920KiB, 32], [130560KiB, 32], [117248KiB, 64]]
      - pick: NVLSTree/Simple
        corners: [[245462267, 1048576], [103936KiB, 2048], [94720KiB, 1024], [71168KiB, 256], [55808KiB, 128],
                  [39424KiB, 64], [17920KiB, 32], [49664KiB, 64], [88576KiB, 128], [117248KiB, 64], [130560KiB, 32],
                  [17920KiB, 32], [4608KiB, 16], [100GiB, 16], [415MiB, 32], [1023MiB, 64], [10GiB, 512],
                  [32GiB, 1500], [100GiB, 4299.26]]
      - pick: Ring/Simple
        corners: [[100GiB, 4299.26], [10GiB, 512], [1023MiB, 64], [415MiB, 32], [100GiB, 16]]
    all_gather:
      - pick: Ring/LL
        corners: [[0, 16], [768KiB, 16], [1536KiB, 32], [2560KiB, 64], [4608KiB, 128], [16896KiB, 256],
                  [73216KiB, 1024], [208384KiB, 2048], [100GiB, 126394.54], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 126394.54], [208384KiB, 2048], [73216KiB, 1024], [16896KiB, 256], [4608KiB, 128],
                  [2560KiB, 64], [1536KiB, 32], [768KiB, 16], [194048KiB, 16], [435MiB, 32], [831MiB, 64],
                  [7936MiB, 512], [30GiB, 2048], [100GiB, 7028.71]]
      - pick: Ring/Simple
        corners: [[100GiB, 7028.71], [30GiB, 2048], [7936MiB, 512], [831MiB, 64], [435MiB, 32], [194048KiB, 16],
                  [100GiB, 16]]
    reduce_scatter:
      - pick: Ring/LL
        corners: [[0, 16], [768KiB, 16], [1536KiB, 32], [2560KiB, 64], [4608KiB, 128], [16896KiB, 256],
                  [34304KiB, 512], [72192KiB, 1024], [204288KiB, 2048], [100GiB, 131038.69], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 131038.69], [204288KiB, 2048], [72192KiB, 1024], [34304KiB, 512], [16896KiB, 256],
                  [4608KiB, 128], [2560KiB, 64], [1536KiB, 32], [768KiB, 16], [214528KiB, 16], [485MiB, 32],
                  [565MiB, 64], [4GiB, 256], [8GiB, 512], [100GiB, 6400]]
      - pick: Ring/Simple
        corners: [[100GiB, 6400], [8GiB, 512], [4GiB, 256], [565MiB, 64], [485MiB, 32], [214528KiB, 16],
                  [100GiB, 16]]
  1:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 2], [32KiB, 2], [32KiB, 128], [32KiB, 131072], [0, 131072]]
      - pick: Tree/LL128
        corners: [[32KiB, 2], [128KiB, 2], [8MiB, 128], [8GiB, 131072], [32KiB, 131072], [32KiB, 128]]
      - pick: Ring/LL128
        corners: [[128KiB, 2], [3MiB, 2], [284MiB, 128], [100GiB, 45916], [100GiB, 59831], [157MiB, 128],
                  [20MiB, 48], [3MiB, 48]]
      - pick: Tree/Simple
        corners: [[3MiB, 48], [20MiB, 48], [157MiB, 128], [100GiB, 59831], [100GiB, 131072], [8GiB, 131072]]
      - pick: Ring/Simple
        corners: [[3MiB, 2], [100GiB, 2], [100GiB, 45916], [284MiB, 128]]
    all_gather:
      - pick: Ring/LL
        corners: [[0, 2], [64KiB, 2], [64KiB, 4]]
      - pick: PAT/Simple
        channels: {to: 32MiB, one_for_each: 64KiB, most: 2}
        corners: [[0, 2], [64KiB, 4], [1MiB, 4], [4194305, 16], [12MiB, 48], [84MiB, 48], [237MiB, 128],
                  [32GiB, 17137], [0, 131072]]
      - pick: Ring/LL128
        corners: [[64KiB, 2], [2MiB, 2], [16MiB, 8], [278MiB, 128], [32GiB, 15008], [32GiB, 17137], [237MiB, 128],
                  [84MiB, 48], [12MiB, 48], [4194305, 16], [1MiB, 4], [64KiB, 4]]
      - pick: Ring/Simple
        corners: [[2MiB, 2], [32GiB, 2], [32GiB, 15008], [278MiB, 128], [16MiB, 8]]
    reduce_scatter:
      - pick: Ring/LL
        corners: [[0, 2], [64KiB, 2], [64KiB, 4]]
      - pick: PAT/Simple
        channels: {to: 32MiB, one_for_each: 64KiB, most: 2}
        corners: [[0, 2], [64KiB, 4], [1MiB, 4], [3345192, 8], [19065019, 16], [64MiB, 48], [102MiB, 48],
                  [256GiB, 121928], [0, 131072]]
      - pick: Ring/LL128
        corners: [[64KiB, 2], [2MiB, 2], [16MiB, 8], [102MiB, 48], [64MiB, 48], [19065019, 16], [3345192, 8],
                  [1MiB, 4], [64KiB, 4]]
      - pick: Ring/Simple
        corners: [[2MiB, 2], [256GiB, 2], [256GiB, 121928], [102MiB, 48], [16MiB, 8]]
