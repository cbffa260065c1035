seeds: 2
values: 3
steps: 10
