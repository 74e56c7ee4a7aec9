% Recovery through anchors A that screen everything wanted off from selection, so that the joint
% is Σ_a P*(rest | a) P(a). P(a) is read from the table (reweighting), or solved from
% Σ_a P*(i | a) P(a) = P(i) for instruments I ⊥ S | A (algebra).
%
% Input:  routes.lp with route(reweighting) or route(algebra)
%         any_rank   also accept instruments that the graph shows to be rank deficient
% Output: anchor(Node)  instrument(Node)

#include "d_separation.lp".

#defined any_rank/0.

keep_nearby.

wanted(Node)   :- exposure(Node).
wanted(Node)   :- outcome(Node).
wanted(Node)   :- asked(Node).
recorded(Node) :- exposure(Node).
recorded(Node) :- outcome(Node).
recorded(Node) :- usable(Node).

{ anchor(Node) } :- route(algebra), recorded(Node), nearby(Node).
{ anchor(Node) } :- route(reweighting), recorded(Node), nearby(Node), in_table(Node).

start(selection,Node)    :- selected(Node).
observed(selection,Node) :- anchor(Node).
violated(anchors) :- wanted(Node), not anchor(Node), connected(selection,Node).

% Every eligible instrument adds rows to the system. Those behind the frontier add no rank.
eligible(Node) :- route(algebra), recorded(Node), in_table(Node), not anchor(Node),
                  not connected(selection,Node).
start(frontier,Node)    :- route(algebra), anchor(Node).
observed(frontier,Node) :- eligible(Node).
frontier(Node) :- eligible(Node), connected(frontier,Node).

% Ask for no larger a table than P(X) when there is a single anchor (section 3 of the paper).
exposure_suffices :- external_open, exposure(Node), frontier(Node),
                     #count { Anchor : anchor(Anchor) } = 1.
instrument(Node) :- frontier(Node), not exposure_suffices.
instrument(Node) :- frontier(Node), exposure(Node).
violated(instruments) :- route(algebra), not instrument(_).

% An anchor independent of the instruments, given the other anchors, repeats columns of Γ.
start(rank,Node)    :- instrument(Node), not any_rank.
observed(rank,Node) :- route(algebra), anchor(Node).
violated(rank) :- route(algebra), anchor(Node), not connected(rank,Node), not any_rank.

#show anchor/1. #show instrument/1.
