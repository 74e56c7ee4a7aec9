% The members that may come next in an admissible ordering. Solve it with before/2 assumed.
%
% Input:  the facts of graph.lp  to_order(Node)
% Output: may_follow(Node)

#include "../criteria/orderings.lp".

#defined to_order/1.

position(next).
{ before(next,Node) } :- to_order(Node).
may_follow(Node) :- to_order(Node), not before(next,Node), not inadmissible(next,Node).

#show may_follow/1.
