# How long is the bubble of a four-stage pipeline, and what do its sends and gradients add?
topology: {preset: hgx-h100, nodes: 8}
dtype: bfloat16
workload:
  groups:
    tensor: 8
    data: {size: 2, stride: tensor}
    pipeline: {stride: data}
  stages: pipeline
  operations:
    micro_batches:
      repeat: 8
      schedule: 1f1b
      operations:
        forward_pass:
          operations:
            input: {receive: previous, stream: from_previous}
            forward: {compute: 10ms, after: input}
            activations: {collective: all_reduce, size: 256MiB, group: tensor}
            output: {send: next, size: 32MiB, stream: to_next, after: activations}
        backward_pass:
          operations:
            output_gradient: {receive: next, stream: from_next, after: output}
            backward: {compute: 20ms, after: output_gradient}
            input_gradient: {send: previous, size: 32MiB, stream: to_previous, after: backward}
    gradients: {collective: all_reduce, size: 1GiB, group: data}
    update: {compute: 5ms}
