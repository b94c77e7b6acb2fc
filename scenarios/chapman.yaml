# 999 patients' 12-lead ECGs, with the last 2 of 10 seconds released; needs ecg-arrhythmia under HARNESS_DATA.
name: chapman
dataset: ecg-arrhythmia
protocol: {split: temporal, released_seconds: 2}
attacks: [ecg-attributes, ecg-cnn, ecg-matched, ecg-template, metadata]
defenses:
  - none
  - {name: low-pass, hz: 10}
  - {name: remove-leads, keep: [II]}
  - chain: [normalize-amplitude, normalize-rate]
  - chain: [{name: remove-leads, keep: [II]}, {name: gaussian, scale: [0.1, 0.5]}]     # in mV
tasks: [rhythm-diagnosis, heart-rate]
analyses: {subgroups: [sex, age, conditions], naming: true}
seed: 0
