# What the tuner of aws-ofi-nccl 1.21.1 picks on p5en.48xlarge. ../plugins.yaml explains the keys.
# Source of the coordinates: github.com/aws/aws-ofi-nccl, src/tuner/nccl_ofi_regions.cpp.
least_nodes: 3
ranks_per_node:
  8:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 16], [192KiB, 16], [192KiB, 1024], [192KiB, 1048576], [0, 1048576]]
      - pick: Tree/LL128
        corners: [[192KiB, 1048576], [192KiB, 1024], [192KiB, 16], [12800KiB, 16], [126464KiB, 127], [208MiB, 1024],
                  [1231635365, 1048576]]
      - pick: Ring/LL128
        corners: [[126464KiB, 127], [12800KiB, 16], [29184KiB, 16], [280MiB, 32], [562MiB, 64], [524MiB, 128]]
      - pick: NVLSTree/Simple
        corners: [[1231635365, 1048576], [208MiB, 1024], [126464KiB, 127], [524MiB, 128], [562MiB, 64],
                  [280MiB, 32], [29184KiB, 16], [100GiB, 16], [486MiB, 32], [7GiB, 256], [16GiB, 448],
                  [100GiB, 1548.98]]
      - pick: Ring/Simple
        corners: [[100GiB, 1548.98], [16GiB, 448], [7GiB, 256], [486MiB, 32], [100GiB, 16]]
    all_gather:
      - pick: Ring/LL
        corners: [[0, 16], [768KiB, 16], [4608KiB, 128], [13311KiB, 384], [19MiB, 512], [27642KiB, 768],
                  [32MiB, 1024], [2022280472, 1048576], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[2022280472, 1048576], [32MiB, 1024], [27642KiB, 768], [19MiB, 512], [13311KiB, 384],
                  [4608KiB, 128], [768KiB, 16], [226MiB, 16], [912MiB, 64], [7077885KiB, 384], [16777212KiB, 896],
                  [100GiB, 5415.83]]
      - pick: Ring/Simple
        corners: [[100GiB, 5415.83], [16777212KiB, 896], [7077885KiB, 384], [912MiB, 64], [472MiB, 32],
                  [226MiB, 16], [100GiB, 16]]
    reduce_scatter:
      - pick: Ring/LL
        corners: [[0, 16], [768KiB, 16], [4608KiB, 128], [7MiB, 256], [18MiB, 512], [100GiB, 291817.72],
                  [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 291817.72], [18MiB, 512], [7MiB, 256], [4608KiB, 128], [768KiB, 16], [278MiB, 16],
                  [562MiB, 32], [2304MiB, 128], [6912MiB, 256], [16GiB, 640], [100GiB, 4478.79]]
      - pick: Ring/Simple
        corners: [[100GiB, 4478.79], [16GiB, 640], [6912MiB, 256], [2304MiB, 128], [562MiB, 32], [278MiB, 16],
                  [100GiB, 16]]
  1:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 2], [64KiB, 2], [64KiB, 64], [64KiB, 1048576]]
      - pick: Tree/LL128
        corners: [[64KiB, 1048576], [64KiB, 64], [64KiB, 2], [256KiB, 2], [1MiB, 4], [4MiB, 8], [16MiB, 16],
                  [32MiB, 32], [1MiB, 32], [1MiB, 96], [14030179, 1048576]]
      - pick: Tree/Simple
        corners: [[14030179, 1048576], [1MiB, 96], [1048577, 32], [33554431, 32], [32MiB, 128], [100GiB, 409600]]
      - pick: Ring/LL128
        corners: [[100GiB, 409600], [32MiB, 128], [33554433, 32], [16777217, 16], [4194305, 8], [1048577, 4],
                  [256KiB, 2], [6MiB, 2], [48MiB, 16], [288MiB, 128], [100GiB, 116865.71]]
      - pick: Ring/Simple
        corners: [[100GiB, 116865.71], [288MiB, 128], [48MiB, 16], [6MiB, 2], [100GiB, 2]]
    all_gather:
      - pick: PAT/Simple
        corners: [[0, 2], [64KiB, 2], [1MiB, 2], [8MiB, 8], [16MiB, 16], [16MiB, 32], [48MiB, 64], [112MiB, 128],
                  [100GiB, 33851.35], [100GiB, 1048576], [64KiB, 1048576], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 33851.35], [112MiB, 128], [48MiB, 64], [16MiB, 32], [16777217, 16], [8388609, 8],
                  [1MiB, 2], [4MiB, 2], [48MiB, 16], [288MiB, 128], [100GiB, 116865.71]]
      - pick: Ring/Simple
        corners: [[100GiB, 116865.71], [288MiB, 128], [48MiB, 16], [4MiB, 2], [100GiB, 2]]
    reduce_scatter:
      - pick: PAT/Simple
        corners: [[0, 2], [64KiB, 2], [1MiB, 2], [16MiB, 32], [48MiB, 64], [112MiB, 128], [100GiB, 33851.35],
                  [100GiB, 1048576], [64KiB, 1048576], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 33851.35], [112MiB, 128], [48MiB, 64], [16MiB, 32], [1MiB, 2], [4MiB, 2], [48MiB, 16],
                  [288MiB, 128], [100GiB, 116865.71]]
      - pick: Ring/Simple
        corners: [[100GiB, 116865.71], [288MiB, 128], [48MiB, 16], [4MiB, 2], [100GiB, 2]]
