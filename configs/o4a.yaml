# O4a events whose strain the LIGO-Virgo-KAGRA collaboration cleaned of a glitch.
# The list is model-compiled from the collaboration's public lists of cleaned frames, and may be
# incomplete. Beside each name is the detector that was cleaned. Times and strain come from GWOSC.
#
#   chirpsieve fetch configs/o4a.yaml
#   mpirun -n 8 chirpsieve catalogue configs/o4a.yaml --out runs/o4a
defaults:
  detectors: [H1, L1]
events:
- GW230606_004305  # H1
- GW230707_124047  # H1
- GW230708_053705  # H1
- GW230806_204041  # H1
- GW230819_171910  # L1
- GW231113_122623  # L1
- GW231114_043211  # H1
- GW231118_090602  # H1
- GW231123_135430  # H1
- GW231129_081745  # L1
- GW231221_135041  # H1
- GW231223_032836  # H1
