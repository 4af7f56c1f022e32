# Over the large preset: a wider network, for a cohort of crops that are rich in aneurysms.
network: { baseWidth: 24 }
sampling:
  centres: { vesselCount: 60, parenchymaCount: 2, vesselPercentile: 96, avoidMm: 5 }
  positiveCopies: 10
  look: { contrast: 0.35 }
training: { duration: 7000 }
