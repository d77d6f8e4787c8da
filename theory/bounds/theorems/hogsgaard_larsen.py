"""The 2025 margin bound for a class of VC dimension d, with an order and no constants.

Source
------
The paper's main theorem.

Proof
-----
Not repeated here.

Remarks
-------
The paper's Ln x is ln max(x, e). At L = 0 the rate is 1/m, with one logarithm and a squared double logarithm.
No constant is given, so it never yields a certificate.
"""

import sympy
from sympy import E, log, sqrt

from theory.bounds.assumptions import BINARY_VOTE, VC_CLASS
from theory.bounds.base import Bound
from theory.symbols import L, d, delta, m, theta

_LN = log(sympy.Max(m * theta**2 / d, E, evaluate=False))
_RATE = d * _LN * log(sympy.Max(_LN, E, evaluate=False)) ** 2 / (m * theta**2) + log(E / delta) / m

BOUND = Bound(
    "hogsgaard_larsen",
    title="the Høgsgaard-Larsen bound for a VC class",
    citation="Høgsgaard and Larsen (2025), Improved margin generalization bounds for voting "
    "classifiers, COLT",
    assumptions=(*BINARY_VOTE, VC_CLASS),
    abbreviations={sympy.Symbol("B", positive=True): _RATE},
    order=sqrt(L * _RATE) + _RATE,
)
