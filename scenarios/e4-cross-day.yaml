# 30 people known from a day of stress tests and released from a day of cycling; needs e4-sessions under HARNESS_DATA.
name: e4-cross-day
dataset:
  name: e4-sessions
  # ANAEROBIC is left out: for most people it followed STRESS in the same visit.
  sessions: [STRESS, AEROBIC]
  # Everyone who has both.
  people: [
    S01, S02, S03, S04, S05, S06, S07, S08, S09, S10, S11, S13, S14, S15, S16, S17, S18,
    f01, f02, f03, f04, f05, f06, f07, f08, f09, f10, f11, f12, f13,
  ]
protocol:
  split: cross-session
  known_sessions: [STRESS]
  released_sessions: [AEROBIC]
attacks:
  - features
  - metadata
  - wristprint
  # Without calibration, which did not help between STRESS and ANAEROBIC: people seem to have shared a few wristbands.
  - {name: traits, cues: [tremor, jerkiness, persistence, posture, restlessness, length]}
defenses:
  - none
  - rotate
  - {name: downsample, rate: 1}
tasks: [intensity]
seed: 0
