% Keeps the subset-minimal plans of the two targets whose companion can lie outside the set.
%
% Input:  conditional.lp, minimal.lp and plans.lp; or
%         causal_odds_ratio.lp, pairs.lp and plans.lp, with no selection node that has a child

#defined carrier/1. #defined back_door/0. #defined base/1. #defined end/2. #defined companion/1.

% Conditional: the nearby part of any T is a valid set by itself, so a minimal plan has Z = T.
:- route(conditioning), chosen(Node), not carrier(Node).

% Causal odds ratio: a plan stays valid when all its non-descendants of X are taken as strata.
keep_nearby.
:- back_door, companion(Node), not descendant(Node).

% It then fails only where the spreads from X and Y meet in the family of a selection node or of
% a descendant of X outside the base. So spread a third time, from those families.
alarm_family(Node)  :- back_door, selected(Node).
alarm_family(Node)  :- back_door, core(sample,Node), descendant(Node), not base(Node).
alarmed(Child)      :- alarm_family(Child).
alarmed(Parent)     :- alarm_family(Child), link(sample,Parent,Child).
alarm_passed(Node)  :- alarmed(Node), not held(sample,Node), not end(_,Node).
alarm_family(Node)  :- alarm_passed(Node).
alarm_family(Child) :- alarm_passed(Parent), link(sample,Parent,Child).

two_sided(back_door) :- back_door.
earned(Node) :- alarmed(Node), touched(sample,left,Node), touched(sample,right,Node).
earned(Node) :- touched(back_door,left,Node), touched(back_door,right,Node).
:- back_door, used(Node), not earned(Node), not required(Node).
