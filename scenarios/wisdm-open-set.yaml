# WristPrint's open set on all 18 WISDM activities; needs WISDM and the E4 sessions under HARNESS_DATA.
name: wisdm-open-set
dataset:
  name: wisdm
  people: [    # as in wisdm-walking
    1600, 1601, 1602, 1603, 1604, 1605, 1606, 1607, 1608, 1609, 1610, 1611, 1612, 1613, 1614, 1615,
    1616, 1617, 1618, 1619, 1620, 1621, 1622, 1623, 1624, 1625, 1626, 1627, 1628, 1630, 1631, 1632,
    1633, 1634, 1635, 1636, 1641, 1642, 1643, 1644, 1645, 1646, 1647, 1648, 1649, 1650,
  ]
strangers: {name: e4-sessions, sessions: [STRESS]}
protocol:
  split: temporal
  probe: [60, 300, 1000]    # a person releases about 18 minutes
  absent: 0.2               # with validation, the paper's 64/16/20% of people
  validation: 0.16
  target_far: 0.01
  present_prior: 0.64       # the paper's ρ, the share of people in the gallery
attacks: [features, {name: wristprint, repeats: 3}]
defenses: [none]
seed: 0
repeats: 20
