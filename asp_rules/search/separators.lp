% One answer set for each pair that can be separated, with a minimal separator.
%
% Input:  the facts of graph.lp and of implications.lp, without the ends
%         asked(Node,Other)   pairs to try; Other may be `selection`, for all selection nodes
% Output: pair(Node,Other)  separator(Node)

#include "../core/graph.lp".
#include "../core/cuts.lp".
#include "../criteria/implications.lp".

#defined asked/2.

1 { pair(Node,Other) : asked(Node,Other) } 1.

near_end(Node) :- pair(Node,_).
far_end(Other) :- pair(_,Other), measured(Other).
far_end(Node)  :- pair(_,selection), selected(Node).
:- violated(outward).

#show pair/2.
#show separator/1.
