# The five analyses of Chatziioannou et al., arXiv:2101.01200, on open data from GWOSC.
#
#   chirpsieve fetch configs/paper.yaml
#   mpirun -n 8 chirpsieve catalogue configs/paper.yaml --out runs/paper
#
# Durations, sample rates, f_low, q_max, approximants and the injections' masses and SNR are the
# paper's (its table I and section IV). Prior ranges, angles and post_trigger are ours. The paper
# injects at three times around each glitch; this file uses one, read from the figures' axes.
# For its fits with no glitch model, add --set 'models=[cbc, noise]' and use another output directory.
defaults:
  detectors: [H1, L1]
  segment: {post_trigger: 2, sample_rate: 2048, f_low: 16}
  cbc:
    approximant: IMRPhenomD
    chirp_mass: [15, 60]
    mass_ratio: [0.125, 1]
    luminosity_distance: [10, 10000]
    distance_prior: euclidean
    spin_prior: uniform

events:
- name: blip  # in Hanford, at GPS 1168989748
  trigger_time: 1168989748.125
  segment: {duration: 4}
  injection: &binary {mass_1: 36, mass_2: 29, theta_jn: 0, ra: 1.2, dec: 0.55, network_snr: 15}

- name: scattered_light  # in Livingston, at GPS 1172917779
  trigger_time: 1172917779.7
  segment: {duration: 8, post_trigger: 4, f_low: 8}
  glitch: {q_max: 160}
  injection: *binary

- name: blue_mountain  # in Hanford, at GPS 1165069536
  trigger_time: 1165069535.9
  segment: {duration: 16, post_trigger: 8}
  injection: *binary

- name: GW170817
  trigger_time: 1187008882.43
  # The paper's band reaches 2048 Hz, which needs the 16 kHz files and a rate above twice that.
  gwosc: {sample_rate: 16384}
  segment: {duration: 64, sample_rate: 8192, f_high: 2048}
  cbc:
    approximant: IMRPhenomD_NRTidal
    chirp_mass: [1.18, 1.22]
    mass_ratio: [0.4, 1]
    spin_max: 0.05
    luminosity_distance: [1, 100]
    lambda_max: 5000

- name: GW150914
  trigger_time: 1126259462.41
  segment: {duration: 4}
  cbc: {chirp_mass: [20, 45], luminosity_distance: [10, 2000]}
