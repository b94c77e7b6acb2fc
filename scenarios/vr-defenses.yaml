# Keeping a coarse path, and replacing the body; needs vr-cafe under HARNESS_DATA.
name: vr-defenses
dataset: vr-cafe
protocol: {split: leave-one-out}
attacks: [features, metadata, routine, vr-features, vr-path, {name: vr-lstm, repeats: 2}]
defenses:
  - none
  - {name: resynthesize-vr, blur: [0, 0.5, 1]}
tasks:
  - average-curve
  - {name: busiest-cells, room: &room [[-4, 6], [0, 2.5], [-4.5, 2.5]]}
  - {name: vr-choice, room: *room}
repeats: 4
