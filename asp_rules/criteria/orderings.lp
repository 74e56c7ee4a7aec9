% Bareinboim & Pearl 2012, Definition 4. An ordering is OR-admissible if each node is
% independent of X given Y, or of Y given X, with C and the nodes before it.
% This is the specification of collapsibility.lp. It grounds two walks for each position.
%
% Input:  the facts of graph.lp  position(Position)  before(Position,Node)
% Output: inadmissible(Position,Node)

#include "../core/graph.lp".
#include "../core/d_separation.lp".

#defined position/1. #defined before/2.

ends(End,Other) :- exposure(End), outcome(Other).
ends(End,Other) :- outcome(End), exposure(Other).
start(from(End,Position),End)      :- ends(End,_), position(Position).
observed(from(End,Position),Other) :- ends(End,Other), position(Position).
observed(from(End,Position),Node)  :- ends(End,_), position(Position), given(Node).
observed(from(End,Position),Node)  :- ends(End,_), before(Position,Node).

inadmissible(Position,Node) :- exposure(Exposure), connected(from(Exposure,Position),Node),
                               outcome(Outcome), connected(from(Outcome,Position),Node).
