sizes: [30, 100]
