# Head and hand tracking in a virtual café: the paper's noise on trajectories and maps, beside one map of the cohort
dataset: vr-cafe
protocol: {split: leave-one-out}
attacks:
  - vr-features
  - map-matcher
  - metadata
  - {name: vr-lstm, repeats: 2}
  - {name: heat-map-cnn, repeats: 2}
  - {name: map-membership, repeats: 1}
defenses:
  - none
  - normalize-body
  - offset-body
  - {name: heat-map, room: &room [[-4, 6], [0, 2.5], [-4.5, 2.5]]}
  - {name: laplace-trajectory, room: *room, epsilon: [0.5, 1, 2, 5, 10]}
  - {name: laplace-trajectory, room: *room, choose: {parameter: epsilon, task: average-curve, limit: 1}}
  - {name: laplace-heat-map, room: *room, epsilon: [0.5, 1, 2, 5, 10]}
  - {name: laplace-heat-map, room: *room, choose: {parameter: epsilon, task: average-map, limit: 1}}
  - {name: cohort-heat-map, room: *room, epsilon: [0.5, 1, 2, 5, 10]}
  - {name: cohort-heat-map, room: *room, choose: {parameter: epsilon, task: average-map, limit: 1}}
tasks:
  - average-curve
  - {name: average-map, room: *room}
  - {name: busiest-cells, room: *room}
  - {name: vr-choice, room: *room}
repeats: 4
