# Replacing wrist motion instead of perturbing it, beside its published peers; needs WISDM under HARNESS_DATA.
name: wisdm-defenses
dataset:
  name: wisdm
  classes: five
  people: [    # as in wisdm-walking
    1600, 1601, 1602, 1603, 1604, 1605, 1606, 1607, 1608, 1609, 1610, 1611, 1612, 1613, 1614, 1615,
    1616, 1617, 1618, 1619, 1620, 1621, 1622, 1623, 1624, 1625, 1626, 1627, 1628, 1630, 1631, 1632,
    1633, 1634, 1635, 1636, 1641, 1642, 1643, 1644, 1645, 1646, 1647, 1648, 1649, 1650,
  ]
protocol: {split: temporal, background: 0.35}    # 16 donors, and 30 people who are evaluated
attacks:
  - features
  - kept-levels
  - kept-sequence
  - metadata
  - motion-donors
  - routine
  - traits
  - {name: wristprint, repeats: 1}
defenses:
  - none
  - {name: resynthesize, crowd: [1, 10, 15]}
  - anonymizing-autoencoder
  - k-same
tasks: [activity, intensity, cadence, posture, activity-transfer]
analyses: {labels: picked}
repeats: 3
