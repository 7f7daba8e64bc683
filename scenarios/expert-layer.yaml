# What do an expert layer's all-to-alls lose to the weights that are fetched for the next layer over the same NICs?
topology: {preset: hgx-h100, nodes: 16}
dtype: bfloat16
workload:
  groups:
    tensor: {size: 8}
    data: {stride: tensor}
    expert: {size: 32}
  operations:
    layers:
      repeat: 16
      operations:
        weights: {collective: all_gather, size: 256MiB, group: data, stream: prefetch, after: combine-2}
        attention: {compute: 1.5ms, after: weights}
        activations: {collective: all_reduce, size: 64MiB, group: tensor}
        dispatch: {collective: alltoall, size: 64MiB, group: expert}
        experts: {compute: 3ms}
        combine: {collective: alltoall, size: 64MiB, group: expert}
