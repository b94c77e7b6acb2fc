# 55 people on the paper's weekdays, from activity alone; needs depresjon under HARNESS_DATA.
name: depresjon
dataset: depresjon
protocol: {split: days, known_days: [mon, tue, wed], released_days: [thu, fri], weeks: 1}
attacks:
  - demographics
  - features
  - linkage-rf
  - linkage-svm
  - metadata
  # Calibration recognises the device, which each person kept throughout. Without it, only behaviour counts.
  - {name: rhythm, calibration: [true, false]}
  - routine
defenses:
  - none
  - {name: aggregate, minutes: [1, 5, 20, 60, 240, 1440]}
  - {name: pool, size: 5}
  # The bound is a round 500 counts a minute, all day.
  - chain: [{name: aggregate, minutes: 1440}, {name: laplace-counts, epsilon: [1, 10], bound: 720000}]
tasks: [daily-total, active-minutes, daily-curve, condition]
analyses: {binomial: true}
seed: 0
