folds: 200000
checks: 12
check_repeats: 20
length: 80
structures: 102
