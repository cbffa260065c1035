seeds: 5
samples: 20000
