# What the tuner of aws-ofi-nccl 1.21.1 picks on p5.48xlarge and p5e.48xlarge. ../plugins.yaml explains the keys.
# Source of the coordinates: github.com/aws/aws-ofi-nccl, src/tuner/nccl_ofi_regions.cpp.
least_nodes: 3
ranks_per_node:
  8:
    all_reduce:
      - pick: Tree/LL128
        corners: [[0, 16], [30MiB, 16], [36MiB, 32], [112MiB, 64], [288MiB, 128], [288MiB, 256], [320MiB, 512],
                  [512MiB, 1024], [384MiB, 2048], [384MiB, 4096], [384MiB, 1048576], [0, 1048576]]
      - pick: NVLSTree/Simple
        corners: [[31457281, 16], [100GiB, 16], [31457281, 16]]
      - pick: Ring/LL128
        corners: [[30MiB, 17], [1GiB, 17], [2GiB, 64], [2GiB, 128], [1280MiB, 160], [2GiB, 256], [1025MiB, 256],
                  [424MiB, 160], [288MiB, 128], [112MiB, 64], [36MiB, 32]]
      - pick: NVLSTree/Simple
        corners: [[2GiB, 128], [6GiB, 128], [7680MiB, 160], [9GiB, 192], [100GiB, 2133.33], [384MiB, 1048576],
                  [384MiB, 4096], [384MiB, 2048], [512MiB, 1024], [320MiB, 512], [288MiB, 256], [296MiB, 160],
                  [424MiB, 160], [1025MiB, 256], [2560MiB, 256], [2GiB, 224], [1280MiB, 160]]
      - pick: Ring/Simple
        corners: [[1GiB, 17], [100GiB, 17], [100GiB, 2133.33], [9GiB, 192], [7680MiB, 160], [2560MiB, 64],
                  [1536MiB, 32]]
  2:
    all_reduce:
      - pick: Tree/LL128
        corners: [[0, 4], [1284KiB, 4], [1027KiB, 8], [1027KiB, 12], [2312KiB, 16], [5396KiB, 32], [9251KiB, 64],
                  [86094KiB, 128], [173988KiB, 256], [100GiB, 140354.71], [0, 140354.71]]
      - pick: Ring/LL128
        corners: [[1284KiB, 4], [19274KiB, 4], [40862KiB, 8], [283MiB, 64], [251088KiB, 128], [257MiB, 256],
                  [173988KiB, 256], [86094KiB, 128], [9251KiB, 64], [5396KiB, 32], [2312KiB, 16], [1027KiB, 12],
                  [1027KiB, 8], [1284KiB, 4]]
      - pick: NVLSTree/Simple
        corners: [[19274KiB, 4], [79926KiB, 4], [263MiB, 8], [263MiB, 48], [283MiB, 64], [40862KiB, 8]]
      - pick: Tree/LL128
        corners: [[79926KiB, 4], [257MiB, 4], [79926KiB, 4]]
      - pick: Tree/Simple
        corners: [[257MiB, 4], [100GiB, 4], [257MiB, 4]]
      - pick: Ring/Simple
        corners: [[79926KiB, 5], [100GiB, 5], [100GiB, 32], [1GiB, 40], [1GiB, 128], [751MiB, 128], [283MiB, 64],
                  [263MiB, 48], [263MiB, 8], [79926KiB, 5]]
      - pick: Tree/Simple
        corners: [[283MiB, 64], [751MiB, 128], [1GiB, 256], [44342492940, 1048576], [473607430, 1048576],
                  [257MiB, 256], [251088KiB, 128]]
      - pick: NVLSTree/Simple
        corners: [[44342492940, 1048576], [1GiB, 256], [751MiB, 128], [1GiB, 128], [1GiB, 40], [100GiB, 32]]
  1:
    all_reduce:
      - pick: Tree/LL128
        corners: [[0, 16], [2312KiB, 16], [9765KiB, 64], [116677KiB, 128], [100GiB, 856.11], [0, 1048576]]
      - pick: Ring/LL128
        corners: [[0, 2], [4625KiB, 2], [257MiB, 128], [100GiB, 60705.03], [100GiB, 856.11], [116677KiB, 128],
                  [9765KiB, 64], [2312KiB, 16], [0, 16]]
      - pick: Ring/Simple
        corners: [[4625KiB, 2], [100GiB, 2], [100GiB, 60705.03], [257MiB, 128]]
    all_gather:
      - pick: Ring/Simple
        corners: [[4MiB, 2], [100GiB, 2], [100GiB, 20347.96], [8GiB, 2048]]
    reduce_scatter:
      - pick: Ring/Simple
        corners: [[8MiB, 2], [100GiB, 2], [100GiB, 25600], [4GiB, 1024]]
