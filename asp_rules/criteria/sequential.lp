% Pearl & Robins 1995, with staying in the study as one more treatment. Let D₁ … Dₘ be the
% exposures and selection nodes in their order in time. With a history H₁ ⊆ … ⊆ Hₘ,
%   P(y | do(x),c) = Σ_h P*(y | x,hₘ,c) Π_k P(hₖ∖hₖ₋₁ | hₖ₋₁,c,d₁ … dₖ₋₁)   if
%   order        selection causes only later selection, and no Dₖ descends from a later decision
%   late         C holds no descendant of a decision
%   ineligible   what Hₖ adds does not descend from Dₖ … Dₘ, and all that factor k reads is known
%                for those who passed the selection before Dₖ
%   step(k)      Y ⊥ Dₖ | D₁ … Dₖ₋₁,Hₖ,C   without the arrows out of Dₖ and into Dₖ₊₁ … Dₘ
% For P(y | x,c), the exposure is no decision but a part of C.
%
% Input:  decision(K,Node) for Dₖ  history(K,Node) for Hₖ
%         recorded(Waves,Node)   known for everyone who passed so many steps of selection
% Output: violated(Condition)  eligible(K,Node), which may be in Hₖ

#defined decision/2. #defined history/2. #defined recorded/2.

stage(K) :- decision(K,_).
context(Node) :- given(Node).
context(Node) :- exposure(Node), not decision(_,Node).

after(K,Node)  :- stage(K), decision(J,Node), J >= K.
after(K,Child) :- after(K,Parent), edge(Parent,Child).
violated(order) :- selected(Parent), edge(Parent,Child), not selected(Child).
violated(order) :- decision(K,Node), after(K+1,Node).
violated(late)  :- context(Node), after(_,Node).

settled(K,Node) :- stage(K), context(Node).
settled(K,Node) :- stage(K), decision(J,Node), J < K.
passed(K,Waves) :- stage(K), Waves = #count { J : decision(J,Node), selected(Node), J < K }.
known(K,Node)   :- passed(K,Waves), recorded(Waves,Node).
unreadable(K)   :- settled(K,Node), not selected(Node), not known(K,Node).

eligible(K,Node) :- covariate(Node), known(K,Node), not after(K,Node), not unreadable(K).
violated(ineligible) :- history(K,Node), not history(K-1,Node), not eligible(K,Node).

separating(step(K))      :- stage(K).
pole(step(K),left,Node)  :- decision(K,Node).
pole(step(K),right,Node) :- stage(K), outcome(Node).
fixed(step(K),Node)      :- settled(K,Node).
held(step(K),Node)       :- history(K,Node).
omitted(step(K),Parent,Child) :- decision(K,Parent), edge(Parent,Child).
omitted(step(K),Parent,Child) :- stage(K), decision(J,Child), J > K, edge(Parent,Child).
