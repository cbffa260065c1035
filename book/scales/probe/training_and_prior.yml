trainings: 100
m: 16
tests: 3
