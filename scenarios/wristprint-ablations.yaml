# WristPrint's architectures, losses and boosting rules compared on WISDM walking; needs it under HARNESS_DATA.
name: wristprint-ablations
dataset:
  name: wisdm
  people: [    # as in wisdm-walking
    1600, 1601, 1602, 1603, 1604, 1605, 1606, 1607, 1608, 1609, 1610, 1611, 1612, 1613, 1614, 1615,
    1616, 1617, 1618, 1619, 1620, 1621, 1622, 1623, 1624, 1625, 1626, 1627, 1628, 1630, 1631, 1632,
    1633, 1634, 1635, 1636, 1641, 1642, 1643, 1644, 1645, 1646, 1647, 1648, 1649, 1650,
  ]
protocol:
  split: temporal
  labels: [walking]
  known_seconds: 110
  released_seconds: 60
  probe: [10, 60]    # short probes separate what long ones cannot
attacks:
  - wristprint
  - {name: wristprint, architecture: [cnn, rnn, shallow]}
  - {name: wristprint, loss: [cross-entropy, triplet, center]}
  - {name: wristprint, boosting: majority}
defenses: [none]
analyses: {embedding: true}
seed: 0
repeats: 2
