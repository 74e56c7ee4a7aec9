% Guesses each set's companion instead of deriving it: Z for the causal odds ratio, T for the
% conditional and the effect. There is then one answer set for each valid pair.
%
% Input:  a target's file
% Output: companion(Node)

#defined carrier/1. #defined barred/1. #defined back_door/0.

free_companion.
{ companion(Node) } :- carrier(Node).
{ companion(Node) } :- back_door, covariate(Node), not chosen(Node), not barred(Node), not keep_nearby.
{ companion(Node) } :- back_door, covariate(Node), not chosen(Node), not barred(Node), nearby(Node).

#show companion/1.
