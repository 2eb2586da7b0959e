# A light binary under two glitches. The search finds the chirp mass, which sets a long segment.
trigger_time: 1400000321.7
detectors: {H1: {strain: simulated}, L1: {strain: simulated}, V1: {strain: simulated}}
cbc: {approximant: IMRPhenomXAS}
injection: {mass_1: 11, mass_2: 6, spin_1z: 0.3, theta_jn: 1.0, ra: 4.1, dec: -0.6, network_snr: 17}
simulation:
  seed: 11
  glitches:
  - {detector: H1, offset: -0.4, frequency: 45, q: 9, snr: 60}
  - {detector: V1, offset: 0.01, frequency: 180, q: 3, snr: 14}
