seeds: 5
networks: [oht2, oht3, image_mlp, resnet]
bodies: 2000
widths: [16, 64, 256, 1024]
