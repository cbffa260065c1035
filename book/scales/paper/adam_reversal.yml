seeds: 5
mappings: 32
variants:
  - sgd
  - adam
  - adam_low_rate
  - adam_high_rate
  - adam_warm_up
  - adam_no_norm
  - adam_no_norm_low_rate
  - adam_fast_bias
