# Stress detection under DP-SGD: what a published model gives away, beside what the raw signals would
dataset: wesad
protocol: {split: temporal}
attacks: [features, loss-threshold, likelihood-ratio, shadow-regression, canary-audit]
defenses:
  - none
  - {name: dp-sgd, epsilon: [10, 1, 0.1], unit: [window, person]}
tasks: [stress-linear, stress-transformer]
repeats: 5
