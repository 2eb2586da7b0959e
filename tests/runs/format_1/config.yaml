trigger_time: 1400000000.3
detectors: {H1: {strain: simulated}, L1: {strain: simulated}}
segment: {duration: 2, post_trigger: 1, sample_rate: 256, f_low: 24}
cbc: {chirp_mass: [20, 50], luminosity_distance: [100, 8000]}
injection: {mass_1: 40, mass_2: 30, ra: 1.0, dec: 0.5, network_snr: 18}
simulation:
  glitches: [{detector: L1, offset: -0.03, frequency: 70, q: 4, snr: 25}]
sampler: {ladders: 2, temperatures: 2, max_sweeps: 40}
