# A simulated merger of SNR 18, overlapped by a louder glitch in Livingston.
name: demo
trigger_time: 1400000000
detectors:
  H1: {strain: simulated}
  L1: {strain: simulated}
segment: {duration: 4, post_trigger: 2, sample_rate: 1024, f_low: 20}
cbc:
  approximant: IMRPhenomXAS
  chirp_mass: [10, 80]
injection:
  mass_1: 36
  mass_2: 29
  theta_jn: 0.5
  ra: 1.2
  dec: 0.55
  network_snr: 18
simulation:
  glitches:
  - {detector: L1, offset: -0.02, frequency: 70, q: 3, snr: 30}
  - {detector: L1, offset: -0.01, frequency: 160, q: 5, snr: 15}
