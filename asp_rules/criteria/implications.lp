% What the graph lets data test. Some measured set separates two ends exactly if all their measured
% ancestors do, and two passes then make that set minimal (Tian, Paz & Pearl 1998). In the sample
% every selection node is held as well, so its ancestors count too.
%
% Input:  near_end(Node)  far_end(Node)
%         measured(Node)      may be held
%         always_held(Node)   the selection nodes in the sample, and none in the population
% Output: violated(outward), if no set separates the ends; otherwise separator(Node)

#defined measured/1. #defined always_held/1.

% Outward from the near end, with every measured ancestor held.
pole(outward,left,Node)  :- near_end(Node).
pole(outward,right,Node) :- far_end(Node).
fixed(outward,Node)      :- always_held(Node).
eligible(Node)           :- core(outward,Node), measured(Node), not near_end(Node), not far_end(Node).
held(outward,Node)       :- eligible(Node).
separating(outward).

% Those that it touches suffice. Of them, keep the ones that the far end touches too. They stop
% that spread short of the near end, so it needs no second pole.
border(Node)            :- eligible(Node), touched(outward,left,Node).
pole(inward,left,Node)  :- far_end(Node).
fixed(inward,Node)      :- always_held(Node).
held(inward,Node)       :- border(Node).
separator(Node)         :- border(Node), touched(inward,left,Node).
