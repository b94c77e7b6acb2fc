# Steps of Fitbit wearers on the paper's weekdays; needs fitbit under HARNESS_DATA.
name: fitbit
dataset: fitbit
protocol: {split: days, known_days: [mon, tue, wed], released_days: [thu, fri], weeks: 1}
attacks: [demographics, features, linkage-rf, linkage-svm, metadata, rhythm, routine]
defenses:
  - none
  - {name: aggregate, minutes: [1, 5, 20, 60, 240, 1440]}
  - {name: pool, size: 5}
  - chain: [{name: aggregate, minutes: 1440}, {name: laplace-counts, epsilon: [1, 10], bound: 20000}]
tasks: [daily-total, active-minutes, daily-curve]
analyses: {binomial: true}
seed: 0
