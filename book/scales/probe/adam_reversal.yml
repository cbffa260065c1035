mappings: 4
variants: [sgd, adam_warm_up, adam_no_norm, adam_fast_bias]
converged: 0.001
max_steps: 3
