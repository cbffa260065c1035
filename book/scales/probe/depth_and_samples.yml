samples: 10_000
sizes: [1000, 30_000]
