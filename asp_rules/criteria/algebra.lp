% Bareinboim & Pearl 2012, sections 3 and 4. Reweighting needs no table of the anchors A if the
% table holds instruments I ⊥ S | A: Σ_a P*(i | a) P(a) = P(i) then determines P(a), provided that
% Γ[i,a] = P*(i | a) has full column rank. The graph can deny that rank, but never promise it.
%
% Input:  as reweighting.lp  instrument(Node) for I
% Output: violated(Condition)  may_anchor(algebra,Node)  eligible(Node), which may be in I

#include "reweighting.lp".

may_anchor(algebra,Node) :- recorded(Node).
eligible(Node) :- recorded(Node), in_table(Node), not anchor(Node), not connected(anchors,Node).
violated(instruments) :- not instrument(_).

% An anchor independent of the instruments, given the other anchors, repeats columns of Γ.
start(rank,Node)    :- instrument(Node).
observed(rank,Node) :- anchor(Node).
violated(rank) :- anchor(Node), not connected(rank,Node).
