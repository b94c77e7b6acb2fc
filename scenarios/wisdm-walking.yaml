# 46 people walking with a smartwatch; needs the WISDM download under HARNESS_DATA.
name: wisdm-walking
dataset:
  name: wisdm
  # Pinned, so that the full download gives the same figures. It adds 1629, whose rows are repeated, and 1637 to
  # 1640, who were recorded at another rate.
  people: [
    1600, 1601, 1602, 1603, 1604, 1605, 1606, 1607, 1608, 1609, 1610, 1611, 1612, 1613, 1614, 1615,
    1616, 1617, 1618, 1619, 1620, 1621, 1622, 1623, 1624, 1625, 1626, 1627, 1628, 1630, 1631, 1632,
    1633, 1634, 1635, 1636, 1641, 1642, 1643, 1644, 1645, 1646, 1647, 1648, 1649, 1650,
  ]
protocol:
  split: temporal
  labels: [walking]    # for the attacks; utility is measured on all 18 activities
  known_seconds: 110
  released_seconds: 60
attacks: [features, metadata, wristprint]
defenses:
  - none
  - {name: laplace, scale: [0.1, 0.5, 2, 8]}    # in g
  - {name: gaussian, scale: 0.5}
  - {name: downsample, rate: [1, 5]}
  - {name: quantize, step: 0.5}
  - rotate
tasks: [activity, intensity, distortion]
seed: 0
