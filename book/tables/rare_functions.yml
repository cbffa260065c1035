checks:
  rows: One run of annealing on a labelling whose probability is known.
  columns:
    test: The prior under which the function was counted, or the closed form.
    truth: The natural logarithm of the known probability.
    noise: The standard error of truth, from the size of the count.
    log_p: &estimate The estimate of ln P.
    error: &error Its standard error.
    reliable: &reliable Whether the run passed its own checks.
    forward: &forward The estimate from the forward chains alone, which tends to be low.
    reverse: &reverse The estimate from the reverse chains alone, which tends to be high.
    steps: &steps The gradients that a chain took in each direction, in the last round.
narrow:
  rows: One function, annealed at width 40.
  columns:
    name: Its name, or its family, which is drawn (from the prior), designed or random.
    function: &function Its truth table.
    tries: The networks drawn up to and including this one, with constants. It is 0 unless drawn.
    log_p: *estimate
    error: *error
    reliable: *reliable
    forward: *forward
    reverse: *reverse
    steps: *steps
wide:
  rows: One function, at infinite width.
  columns:
    family: named, drawn (from the prior at width 40), designed or random.
    function: *function
    complexity: Its Lempel-Ziv complexity.
    log_p: The estimate of ln P by tilted importance sampling.
    error: *error
    reliable: *reliable
    ep: EP's approximation to ln P.
mixture:
  rows: One function, drawn from a Gaussian process whose kernel is a power of the network's.
  columns:
    power: That power.
    log_p: ln P under the infinitely wide network.
    log_q: The natural logarithm of its mean probability under the seven processes.
balance:
  rows: One number of ones.
  columns:
    ones: The number.
    count: How many infinitely wide networks had a function with so many.
