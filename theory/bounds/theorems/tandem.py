"""The tandem out-of-bag bound, which rewards trees that err on different rows.

Source
------
Masegosa, Lorenzen, Igel and Seldin (2020) state it for weighted hard votes, known here second-hand. This is
its case of equal weights, where the divergence is 0. The step to averaged probabilities is our own.

Proof
-----
As for out_of_bag, the mean of the voters' losses ℓ_t is at least ½ at every error. Markov's inequality for
its square gives err ≤ 4μ, where μ is the mean of E ℓ_s ℓ_t over all ordered pairs, those with s = t included.
Given the bags and the rows of bags s and t, the loss ℓ_s ℓ_t is a fixed function into [0, 1], and the rows
outside both bags are independent draws. The rest is the proof of out_of_bag, with pairs in place of voters.

Remarks
-------
About 13% of the rows lie outside two bootstrap samples and 37% outside one, so it wins only on large samples.
"""

from theory.bounds.learners import Count, out_of_bag_bound

BOUND = out_of_bag_bound(
    "tandem",
    title="the tandem out-of-bag bound",
    count=lambda bags: Count(bags.pair_loss, bags.pair_rows),
    meanings=("the mean product of two voters' losses outside both bags", "the fewest rows outside two bags"),
    loss_term=("four times a pair's joint loss out of bag", 4),
)
