seeds: 5
trainings: 2000
