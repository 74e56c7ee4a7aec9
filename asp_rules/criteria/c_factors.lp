% Recovery by c-factors (Tian & Pearl 2002; Bareinboim & Tian 2015). P(a | h), after the cut, is
% proportional to a sum of the product of the c-factors of the districts that it needs. So it is
% recovered if each of them can be isolated in a source: the sample, or the population table.
% P(y | c) may be split into Σ_k P(y | k,c) P(k | c), the outer side and the inner.
% An odds ratio needs only the factors that tie the exposure to the outcome.
%
% Input:  node(Node)  edge(Parent,Child)   the ancestors of the question and of selection
%         exposure(Node)  outcome(Node)  selected(Node)  given(Node)
%         cut(Node)       is intervened on
%         measured(Node)  tabled(Node)  divided(Node)  split(Node)  odds
%         side(outer|inner)  source(sample|table)
%         part(Job,Node)  job(Job,Side,Source)   the districts that are isolated together
% Output: needed(Side,Node)  by_ratio, and the stages of isolation.lp

#include "../core/d_separation.lp".
#include "isolation.lp".

% A family is a node with its parents.
member(Child,Child)  :- node(Child).
member(Parent,Child) :- edge(Parent,Child).

% ---- What each source sees. The table extends to whatever it screens off from selection.

start(selection,Node)    :- selected(Node), source(table).
observed(selection,Node) :- tabled(Node).

table_is_used :- tabled(_).
visible(sample,Node) :- measured(Node).
visible(sample,Node) :- selected(Node).
visible(table,Node)  :- tabled(Node).
visible(table,Node)  :- table_is_used, measured(Node), not connected(selection,Node).

% A node that a source does not see shares a district with its children.
link(Source,Parent,Child) :- source(Source), edge(Parent,Child), not visible(Source,Parent).
link(Source,Child,Parent) :- source(Source), edge(Parent,Child), not visible(Source,Parent).

% A district may be divided out of the sample if the table holds it with its parents.
:- divided(Node), link(sample,Node,Other), not divided(Other).
:- divided(Family), member(Node,Family), visible(sample,Node), not visible(table,Node).

% What still leads to selection can be neither summed out nor removed.
pinned(Node)   :- selected(Node).
pinned(Parent) :- pinned(Child), edge(Parent,Child), not divided(Parent).

% ---- What is needed: the families that a spread from the asked nodes reaches

asked(outer,Node) :- outcome(Node), not split(Node).
asked(inner,Node) :- split(Node).
held(outer,Node) :- split(Node).
held(outer,Node) :- outcome(Node), odds.
held(Side,Node)  :- side(Side), given(Node).
held(Side,Node)  :- side(Side), exposure(Node), not cut(Node).

base(Side,Node)   :- asked(Side,Node).
base(Side,Node)   :- held(Side,Node).
base(Side,Parent) :- base(Side,Child), edge(Parent,Child), not cut(Parent).
base_member(Side,Node,Family) :- base(Side,Family), member(Node,Family).

spread(Side,y,Node)      :- asked(Side,Node).
spread(outer,x,Node)     :- exposure(Node), odds.
reached(Side,End,Family) :- spread(Side,End,Node), base_member(Side,Node,Family).
spread(Side,End,Node)    :- reached(Side,End,Family), member(Node,Family),
                            not cut(Node), not held(Side,Node).

needed(Side,Node) :- reached(Side,y,Node), not odds.
needed(Side,Node) :- reached(Side,y,Node), reached(Side,x,Node).
free(Side,Node)   :- needed(Side,Node), not held(Side,Node).
summed(Side,Node) :- free(Side,Node), not asked(Side,Node).

% ---- Each needed district comes whole from a source that sees enough of it

from(Side,Source,Node) :- part(Job,Node), job(Job,Side,Source).

:- part(Job,Node), job(Job,Side,Source), link(Source,Node,Other), needed(Side,Other),
   not part(Job,Other).
:- from(Side,table,Family), member(Node,Family), not visible(table,Node), not summed(Side,Node).
:- from(_,sample,Node), selected(Node).
:- from(_,sample,Node), divided(Node).

% The pinned factors come in one piece, whose unwanted part must not involve a free node.
in_one_piece(Side) :- from(Side,sample,Node), pinned(Node).
:- in_one_piece(Side), from(Side,table,Node), pinned(Node).
:- in_one_piece(Side), free(Side,Node), member(Node,Family), pinned(Family),
   not needed(Side,Family).

% For an odds ratio, the unwanted part or the wanted one must have no factor of both X and Y.
piece(wanted,Node)   :- odds, pinned(Node), needed(outer,Node).
piece(unwanted,Node) :- odds, pinned(Node), not needed(outer,Node).
touches(Piece,x,Family)  :- piece(Piece,Family), member(Node,Family), exposure(Node).
touches(Piece,y,Family)  :- piece(Piece,Family), member(Node,Family), outcome(Node).
touches(Piece,End,Other) :- touches(Piece,End,Node), link(sample,Node,Other), piece(Piece,Other).
joins(Piece) :- touches(Piece,x,Node), touches(Piece,y,Node).
by_ratio :- in_one_piece(outer), joins(unwanted).
:- by_ratio, joins(wanted).
