images: 100
networks: 10
