# Ten people doing shoulder exercises with a smartwatch; bundled, so it needs no download.
name: quickstart
dataset: shoulder
protocol:
  split: temporal    # the end of each recording is released, and its start is known
  probe: recording
attacks: [features, metadata]
defenses:
  - none
  - {name: laplace, scale: [0.5, 2]}    # in g
  - {name: downsample, rate: 2}
  - {name: quantize, step: 1}
  - rotate
  - chain: [rotate, {name: laplace, scale: 2}]
tasks: [activity, intensity]
seed: 0
