"""The first order of a cross entropy whose scorer cannot forget at ε = 0, from lone events.

At ε = 0 each model stays in one closed class for ever. A move of cost 1 is an *event*: a switch of
class, a burst or a slip. Events are about 1/ε symbols apart, so to first order their costs add.

Read it in this order. `leaders` writes Q's closed classes as one automaton, and `backgrounds`
follows it beside P. `rivals` bounds the weight of Q's other states, which decides how far the
series goes. `first_order` sums all that is exact. What remains is a mean logarithm for each event
that the symbols reveal: `switches` finds it where states only switch, and `excursions` elsewhere.
"""
