samples: 100_000_000
functions: 1000
