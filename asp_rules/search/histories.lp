% A minimal history for sequential.lp, without a guess. If any history is valid, so is the one that
% adds the eligible ancestors at each step. Of those, witness.lp retains a minimal part that lies
% next to the decision, and so is what a study records before it. That spoils no later step.
%
% Input:  the facts of graph.lp, and as sequential.lp without history/2
% Output: kept(K,Node), the minimal history

#include "../core/graph.lp".
#include "../core/cuts.lp".

% An ancestor at one step is one at the next too. So the tests do not depend on what is kept, and
% the grounder settles them.
fixed(step(K),Node)   :- required(Node), eligible(K,Node).
fixed(step(K+1),Node) :- required(Node), fixed(step(K),Node), stage(K+1).
spare(step(K),Node)   :- core(step(K),Node), eligible(K,Node), not fixed(step(K),Node).

history(K,Node)   :- spare(step(K),Node).
history(K,Node)   :- fixed(step(K),Node), covariate(Node).
history(K+1,Node) :- history(K,Node), unreadable(K+1).

owed(step(K+1),Node) :- kept(K,Node), stage(K+1).
kept(K,Node) :- owed(step(K),Node).
kept(K,Node) :- retained(step(K),Node).
kept(K,Node) :- fixed(step(K),Node), covariate(Node).

% After an exposure that is not yet recorded nothing can be added, so then nothing is let go. Only
% there may a history be more than minimal, or be missed.
kept(K,Node) :- spare(step(K),Node), unreadable(K+1).

violated(incomplete) :- required(Node), not history(_,Node).
:- violated(_).

#show decision/2. #show kept/2.
