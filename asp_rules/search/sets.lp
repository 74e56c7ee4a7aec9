% One answer set for each valid set. Each target's file says who the candidates are.
%
% Input:  candidate(Node)  violated(Reason)
%         keep_nearby                      choose among the nearby nodes only
%         set_is_fixed  proposed(Node)     test this one set instead of searching
%         seek_violation                   leave it to other rules what a violation means
%         own_preference                   leave the search heuristic to other rules
% Output: chosen(Node)

#include "../core/graph.lp".
#include "../core/cuts.lp".
#include "shortcuts.lp".

#defined set_is_fixed/0. #defined proposed/1. #defined seek_violation/0.
#defined own_preference/0.

{ chosen(Node) } :- candidate(Node), not keep_nearby, not set_is_fixed.
{ chosen(Node) } :- candidate(Node), nearby(Node), not set_is_fixed.
chosen(Node) :- proposed(Node).
% Implied by violated(incomplete), but it makes these facts for the grounder.
chosen(Node) :- required(Node), not set_is_fixed.

violated(ineligible) :- chosen(Node), not candidate(Node).
violated(incomplete) :- required(Node), not chosen(Node).
:- violated(_), not seek_violation.

% Deciding "left out" first keeps the solver from stalling between answers on large networks.
% It takes --heuristic=Domain. With --enum-mode=domRec too, only the minimal sets are listed.
#heuristic chosen(Node) : covariate(Node), not own_preference. [1,false]

#show chosen/1.
