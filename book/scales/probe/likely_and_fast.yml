seeds: 1
networks: [oht2, image_mlp]
bodies: 20
widths: [16, 32]
