dataset: cifar10
images: 1000
networks: 250
resume: true
