"""Numbers for models with Gaussian or Poisson emissions, by way of the finite engines.

A `DensityProblem` is a quantity of finite processes with a density for each symbol, which
`components` holds in doubles. In one dimension a rule from `quadrature` gives it a finite alphabet,
`stand_ins` builds those models, and `operator` runs on them. Otherwise `simulation` draws the
observations. `statistics` and `renyi` choose. Nothing here is proved: docs/methods/continuous.md
says how each error is measured.
"""
