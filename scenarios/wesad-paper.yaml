# The paper's full-size transformer, leaving one person out (hours on a CPU; it resumes by fold)
dataset: wesad
protocol: {split: temporal}
attacks:
  - features
  - {name: loss-threshold, repeats: 1}
  - {name: likelihood-ratio, repeats: 1}
  - {name: shadow-regression, repeats: 1}
defenses:
  - none
  - {name: dp-sgd, epsilon: 1, unit: window}
tasks:
  - {name: stress-transformer, preset: paper, shadows: 8, control: false}
repeats: 3
