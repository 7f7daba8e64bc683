# What the tuner of aws-ofi-nccl 1.21.1 picks on p6-b300.48xlarge. ../plugins.yaml explains the keys.
# Source of the coordinates: github.com/aws/aws-ofi-nccl, src/tuner/nccl_ofi_regions.cpp.
least_nodes: 3
ranks_per_node:
  8:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 16], [704KiB, 16], [480KiB, 32], [416KiB, 64], [416KiB, 128], [416KiB, 256], [352KiB, 512],
                  [352KiB, 1024], [352KiB, 2048], [352KiB, 1048576], [0, 1048576]]
      - pick: Tree/LL128
        corners: [[352KiB, 1048576], [352KiB, 2048], [352KiB, 1024], [352KiB, 512], [416KiB, 256], [416KiB, 128],
                  [416KiB, 64], [480KiB, 32], [704KiB, 16], [30MiB, 16], [52MiB, 32], [104MiB, 64], [120MiB, 128],
                  [120MiB, 256], [176MiB, 512], [208MiB, 1024], [240MiB, 2048], [912309749, 1048576]]
      - pick: Ring/LL128
        corners: [[352MiB, 128], [104MiB, 64], [52MiB, 32], [30MiB, 16], [60MiB, 16], [576MiB, 32], [960MiB, 64],
                  [960MiB, 128]]
      - pick: NVLSTree/Simple
        corners: [[912309749, 1048576], [240MiB, 2048], [208MiB, 1024], [176MiB, 512], [120MiB, 256], [120MiB, 128],
                  [104MiB, 64], [352MiB, 128], [960MiB, 128], [960MiB, 64], [576MiB, 32], [60MiB, 16], [100GiB, 16],
                  [576MiB, 32], [1920MiB, 64], [3840MiB, 128], [9GiB, 256], [18GiB, 512], [100GiB, 2844.44]]
      - pick: Ring/Simple
        corners: [[100GiB, 2844.44], [18GiB, 512], [9GiB, 256], [3840MiB, 128], [1920MiB, 64], [576MiB, 32],
                  [100GiB, 16]]
    all_gather:
      - pick: Ring/LL
        corners: [[0, 16], [1664KiB, 16], [3328KiB, 32], [6656KiB, 64], [13MiB, 128], [26MiB, 256], [52MiB, 512],
                  [104MiB, 1024], [208MiB, 2048], [100GiB, 1008246.15], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 1008246.15], [208MiB, 2048], [104MiB, 1024], [52MiB, 512], [26MiB, 256], [13MiB, 128],
                  [6656KiB, 64], [3328KiB, 32], [1664KiB, 16], [416MiB, 16], [832MiB, 32], [1664MiB, 64],
                  [3328MiB, 128], [6656MiB, 256], [13GiB, 512], [26GiB, 1024], [100GiB, 3938.46]]
      - pick: Ring/Simple
        corners: [[100GiB, 3938.46], [26GiB, 1024], [13GiB, 512], [6656MiB, 256], [3328MiB, 128], [1664MiB, 64],
                  [832MiB, 32], [416MiB, 16], [100GiB, 16]]
    reduce_scatter:
      - pick: Ring/LL
        corners: [[0, 16], [1664KiB, 16], [3328KiB, 32], [6656KiB, 64], [13MiB, 128], [26MiB, 256], [52MiB, 512],
                  [104MiB, 1024], [208MiB, 2048], [100GiB, 1008246.15], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[100GiB, 1008246.15], [208MiB, 2048], [104MiB, 1024], [52MiB, 512], [26MiB, 256], [13MiB, 128],
                  [6656KiB, 64], [3328KiB, 32], [1664KiB, 16], [288MiB, 16], [704MiB, 32], [1152MiB, 64],
                  [3328MiB, 128], [6656MiB, 256], [13GiB, 512], [26GiB, 1024], [100GiB, 3938.46]]
      - pick: Ring/Simple
        corners: [[100GiB, 3938.46], [26GiB, 1024], [13GiB, 512], [6656MiB, 256], [3328MiB, 128], [1152MiB, 64],
                  [704MiB, 32], [288MiB, 16], [100GiB, 16]]
  1:
    all_reduce:
      - pick: Tree/LL
        corners: [[0, 2], [64KiB, 2], [64KiB, 64], [64KiB, 1048576], [0, 1048576]]
      - pick: Tree/LL128
        corners: [[64KiB, 1048576], [64KiB, 64], [64KiB, 2], [288KiB, 2], [704KiB, 4], [1152KiB, 8], [1408KiB, 16],
                  [1408KiB, 128], [1408KiB, 256], [1408KiB, 1048576]]
      - pick: Tree/Simple
        corners: [[1408KiB, 1048576], [1408KiB, 256], [1408KiB, 128], [1408KiB, 16], [1152KiB, 8], [2304KiB, 8],
                  [4608KiB, 16], [72MiB, 32], [208MiB, 64], [480MiB, 128], [1408MiB, 256], [100GiB, 4049.2]]
      - pick: Ring/LL128
        corners: [[1408MiB, 256], [480MiB, 128], [208MiB, 64], [72MiB, 32], [4608KiB, 16], [2304KiB, 8],
                  [1152KiB, 8], [704KiB, 4], [288KiB, 2], [3328KiB, 2], [13MiB, 4], [30MiB, 8], [72MiB, 16],
                  [144MiB, 32], [288MiB, 64], [576MiB, 128]]
      - pick: Ring/Simple
        corners: [[100GiB, 4049.2], [1408MiB, 256], [576MiB, 128], [288MiB, 64], [144MiB, 32], [72MiB, 16],
                  [30MiB, 8], [13MiB, 4], [3328KiB, 2], [100GiB, 2]]
    all_gather:
      - pick: Ring/LL
        corners: [[0, 2], [144KiB, 2], [128KiB, 12], [104KiB, 8], [64KiB, 4], [56KiB, 8], [36KiB, 4], [32KiB, 3],
                  [4608, 4], [0, 8]]
      - pick: PAT/Simple
        corners: [[0, 1048576], [0, 8], [4608, 4], [32KiB, 3], [36KiB, 4], [56KiB, 8], [64KiB, 4], [104KiB, 8],
                  [128KiB, 12], [144KiB, 2], [288KiB, 4], [4608KiB, 8], [9MiB, 16], [72MiB, 32], [208MiB, 64],
                  [352MiB, 128], [704MiB, 256], [100GiB, 37236.36]]
      - pick: Ring/LL128
        corners: [[100GiB, 37236.36], [704MiB, 256], [352MiB, 128], [208MiB, 64], [72MiB, 32], [9MiB, 16],
                  [4608KiB, 8], [288KiB, 4], [144KiB, 2], [5632KiB, 2], [15MiB, 4], [36MiB, 8], [72MiB, 16],
                  [144MiB, 32], [288MiB, 64], [576MiB, 128], [1152MiB, 256], [100GiB, 22755.56]]
      - pick: Ring/Simple
        corners: [[100GiB, 22755.56], [1152MiB, 256], [576MiB, 128], [288MiB, 64], [144MiB, 32], [72MiB, 16],
                  [36MiB, 8], [15MiB, 4], [5632KiB, 2], [32GiB, 2]]
    reduce_scatter:
      - pick: Ring/LL
        corners: [[0, 2], [44KiB, 2], [144KiB, 4], [128KiB, 8], [36KiB, 4], [4608, 4], [4KiB, 6], [0, 8]]
      - pick: PAT/Simple
        corners: [[0, 1048576], [0, 8], [4KiB, 6], [4608, 4], [36KiB, 4], [128KiB, 8], [144KiB, 4], [44KiB, 2],
                  [2304KiB, 4], [4608KiB, 8], [64MiB, 16], [88MiB, 32], [208MiB, 64], [480MiB, 128], [960MiB, 256],
                  [100GiB, 27306.67]]
      - pick: Ring/LL128
        corners: [[100GiB, 27306.67], [960MiB, 256], [480MiB, 128], [208MiB, 64], [88MiB, 32], [64MiB, 16],
                  [4608KiB, 8], [2304KiB, 4], [44KiB, 2], [3840KiB, 2], [11MiB, 4], [30MiB, 8], [72MiB, 16],
                  [144MiB, 32], [288MiB, 64], [576MiB, 128], [1152MiB, 256], [100GiB, 22755.56]]
      - pick: Ring/Simple
        corners: [[100GiB, 22755.56], [1152MiB, 256], [576MiB, 128], [288MiB, 64], [144MiB, 32], [72MiB, 16],
                  [30MiB, 8], [11MiB, 4], [3840KiB, 2], [100GiB, 2]]
