short: 22
folds: 3000
checks: 2
check_repeats: 2
length: 30
structures: 6
particles: 8
