samples: 500
scales: [1, 4]
depths: [1, 2]
