# The paper's protocol: a random 20% of each ECG's beats, scored beat by beat; needs ecg-arrhythmia under HARNESS_DATA.
name: chapman-paper
dataset: {name: ecg-arrhythmia, cut: beats}
protocol: {split: same-recording, released_share: 0.2, probe: recording}
attacks: [ecg-cnn, ecg-template]
defenses: [none]
analyses: {subgroups: [sex, age, conditions], naming: true}
seed: 0
