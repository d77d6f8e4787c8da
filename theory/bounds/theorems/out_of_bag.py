"""The first-order out-of-bag bound: a forest errs at most twice as often as its mean tree.

Source
------
Masegosa, Lorenzen, Igel and Seldin (2020) state it for weighted hard votes, known here second-hand. This is
its case of equal weights, where the divergence is 0. The step to averaged probabilities is our own.

Proof
-----
Let voter t give the true label the probability 1 − ℓ_t, which is 0 or 1 for a hard vote. A label that wins or
ties against the true one leaves it a mean probability of at most ½. So the mean of ℓ_t is at least ½ at every
error, and by Markov's inequality err ≤ 2μ, where μ is the mean over t of μ_t = E ℓ_t. Given the bags and the
rows of bag t, voter t is fixed, and the n_t ≥ m rows outside that bag are independent draws. Let L_t be its
mean loss on them. Maurer's inequality for losses in [0, 1] gives E exp(n_t kl(L_t‖μ_t)) ≤ 2√n_t. By Jensen's
inequality E exp(m kl(L_t‖μ_t)) ≤ (2√n_t)^(m/n_t) ≤ 2√m, as ln(2√n)/n falls with n. The function exp(m kl) is
convex in both arguments together, so the means over t have E exp(m kl(L‖μ)) ≤ 2√m too. Markov's inequality
ends the proof.

Remarks
-------
It holds for any number of labels. A label that a voter never saw has probability 0, and a missing value is
a point like any other, so nothing is paid for either.
"""

from theory.bounds.learners import Count, out_of_bag_bound

BOUND = out_of_bag_bound(
    "out_of_bag",
    title="the first-order out-of-bag bound",
    count=lambda bags: Count(bags.loss, bags.rows),
    meanings=("the voters' mean loss outside their bags", "the fewest rows outside a bag"),
    loss_term=("twice a voter's loss out of bag", 2),
)
