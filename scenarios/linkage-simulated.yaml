# As many simulated people as the paper had, with its six attributes and 20-minute bins. Needs no download.
name: linkage-simulated
dataset: {name: simulated-cohort, people: 14451}
protocol:
  split: days
  known_days: [mon, tue, wed]
  released_days: [thu, fri]
  disclose: [age, sex, education, income, race, birthplace]
attacks: [demographics, linkage-rf, linkage-svm, rhythm]
defenses:
  - none
  - {name: aggregate, minutes: 1440}
  - {name: generalize, k: 20}
tasks: [daily-total, daily-curve, attribute-detail]
seed: 0
