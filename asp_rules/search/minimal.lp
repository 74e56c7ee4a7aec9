% Keeps the subset-minimal sets, for every target but the causal odds ratio.
% Run with --heuristic=Domain.
%
% Among the nearby nodes the moral graph does not depend on the choice, so holding more never
% hurts. A set is then minimal when each member is touched from both sides of some test.
% The carry test has no say: it only gets easier as Z shrinks.
%
% Input:  chosen(Node), and the tests of cuts.lp

keep_nearby.

deciding(sample; screen; confounding; selection).
two_sided(Test) :- deciding(Test).
% Only for speed: every set holds these, so the grounder can settle their ancestors.
fixed(Test,Node) :- deciding(Test), Test != selection, pole(Test,left,Pole), required(Node).

needed(Node) :- deciding(Test), held(Test,Node), touched(Test,left,Node), touched(Test,right,Node).
:- chosen(Node), not needed(Node), not required(Node).
