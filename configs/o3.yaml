# O3 events whose strain the LIGO-Virgo-KAGRA collaboration cleaned of a glitch.
# The list is model-compiled from the collaboration's public lists of cleaned frames, and may be
# incomplete. Beside each name is the detector that was cleaned. Times and strain come from GWOSC.
#
#   chirpsieve fetch configs/o3.yaml
#   mpirun -n 8 chirpsieve catalogue configs/o3.yaml --out runs/o3
defaults:
  # With no detectors given, each event has those that GWOSC lists as observing.
  glitch: {q_max: 160}  # scattered light, which was common in O3, needs long wavelets
events:
- GW190413_134308  # L1
- GW190425_081805  # L1
- GW190503_185404  # L1
- GW190513_205428  # L1
- GW190514_065416  # L1
- GW190701_203306  # L1
- GW190924_021846  # L1
- GW191105_143521  # V1
- GW191109_010717  # H1, L1
- GW191113_071753  # H1
- GW191127_050227  # H1
- GW191219_163120  # H1, L1
- GW200105_162426  # L1
- GW200115_042309  # L1
- GW200129_065458  # L1
