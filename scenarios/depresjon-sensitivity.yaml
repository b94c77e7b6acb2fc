# How Depresjon's risk moves with the days, the attributes and the overlap; needs depresjon under HARNESS_DATA.
name: depresjon-sensitivity
dataset: depresjon
protocol:
  split: days
  known_days: [3, 6]
  released_days: [2, 6]
  disclose: [[], [sex], [age, sex]]
  overlap: [1, 0.6]
attacks: [demographics, linkage-rf, linkage-svm, rhythm]
defenses:
  - none
  - {name: aggregate, minutes: [20, 1440]}
  - chain: [{name: aggregate, minutes: 1440}, {name: generalize, k: 10}]
tasks: [daily-total, active-minutes, condition, attribute-detail]
seed: 0
