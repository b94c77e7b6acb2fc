# Which activities, and how many minutes, make people recognisable in WISDM; needs it under HARNESS_DATA.
name: wisdm-risk-profile
dataset:
  name: wisdm
  classes: five
  people: [    # as in wisdm-walking
    1600, 1601, 1602, 1603, 1604, 1605, 1606, 1607, 1608, 1609, 1610, 1611, 1612, 1613, 1614, 1615,
    1616, 1617, 1618, 1619, 1620, 1621, 1622, 1623, 1624, 1625, 1626, 1627, 1628, 1630, 1631, 1632,
    1633, 1634, 1635, 1636, 1641, 1642, 1643, 1644, 1645, 1646, 1647, 1648, 1649, 1650,
  ]
protocol: {split: temporal, probe: 60}
attacks: [features, wristprint]
defenses: [none]
tasks: [{name: activity-cnn, split: [unseen-people, within-person]}]
analyses:
  labels: true
  intensity: [0.1, 0.3, 0.6]                           # in g
  day: {stationary: 480, walking: 30, exercise: 6}     # minutes in the paper's average day
  known_lengths: [120, 480, 1800]
  probe_lengths: [10, 30, 120, 480]
  target_risk: 0.9
  cohort_size: true
  embedding: true
seed: 0
