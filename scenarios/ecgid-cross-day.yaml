# One lead, as on a watch: the last days of 20 people, sought among all 90; needs ecgiddb under HARNESS_DATA.
name: ecgid-cross-day
dataset: ecgiddb
protocol: {split: cross-session, released_count: 1}
attacks: [ecg-attributes, ecg-cnn, ecg-embedding, ecg-matched, ecg-template, metadata]
defenses:
  - none
  - {name: low-pass, hz: 10}
  - chain: [normalize-amplitude, normalize-rate]
  - {name: gaussian, scale: [0.1, 0.5]}     # in mV
tasks: [heart-rate]
seed: 0
