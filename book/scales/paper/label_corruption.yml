datasets: [mnist, fashion-mnist, cifar10]
sizes: [300, 1000, 3000, 10_000]
resume: true
