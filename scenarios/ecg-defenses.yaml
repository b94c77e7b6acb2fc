# Keeping rhythm and diagnosis, and replacing the shape of beats; needs ecg-arrhythmia under HARNESS_DATA.
name: ecg-defenses
dataset: ecg-arrhythmia
protocol: {split: temporal, released_seconds: 4, background: 0.3}
attacks: all
defenses:
  - none
  - {name: resynthesize-ecg, components: [0, 2]}
tasks: [rhythm-diagnosis, heart-rate, qrs-voltage, rhythm-transfer]
