# The last visits of 97 returning patients, sought among all 1,850; needs ptb-xl under HARNESS_DATA.
name: ptbxl-cross-day
dataset: ptb-xl
protocol: {split: cross-session, released_count: 1}
attacks: [ecg-attributes, ecg-embedding, ecg-matched, ecg-template, metadata]
defenses:
  - none
  - {name: low-pass, hz: 10}
  - {name: remove-leads, keep: [II]}
  - chain: [normalize-amplitude, normalize-rate]
  - chain: [{name: remove-leads, keep: [II]}, {name: gaussian, scale: 0.1}]     # in mV
tasks: [rhythm-diagnosis, heart-rate]
analyses: {subgroups: [sex, age], naming: true}
seed: 0
