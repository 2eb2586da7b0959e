# A short, heavy merger under a very loud glitch of much its own shape.
trigger_time: 1400007654.2
detectors: {H1: {strain: simulated}, L1: {strain: simulated}}
cbc: {approximant: IMRPhenomXAS}
injection: {mass_1: 120, mass_2: 75, spin_1z: -0.4, theta_jn: 2.6, ra: 0.3, dec: 0.9, network_snr: 14}
simulation:
  seed: 12
  glitches: [{detector: H1, offset: -0.02, frequency: 55, q: 5, snr: 2000}]
