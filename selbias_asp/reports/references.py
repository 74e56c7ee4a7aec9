"""The works that a report can cite, by the short form in which a theorem names them."""

REFERENCES = {
    "Bareinboim & Pearl 2012": (
        "Bareinboim E, Pearl J (2012). Controlling selection bias in causal inference. "
        "Proceedings of AISTATS, PMLR 22."
    ),
    "Bareinboim & Tian 2015": (
        "Bareinboim E, Tian J (2015). Recovering causal effects from selection bias. "
        "Proceedings of AAAI."
    ),
    "Correa, Tian & Bareinboim 2018": (
        "Correa JD, Tian J, Bareinboim E (2018). Generalized adjustment under confounding and "
        "selection biases. Proceedings of AAAI."
    ),
    "Holm 1979": (
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6."
    ),
    "Pearl 2012": (
        "Pearl J (2012). A solution to a class of selection-bias problems. Technical report "
        "R-405, University of California, Los Angeles."
    ),
    "Pearl & Robins 1995": (
        "Pearl J, Robins J (1995). Probabilistic evaluation of sequential plans from causal "
        "models with hidden variables. Proceedings of UAI."
    ),
    "Shah & Peters 2020": (
        "Shah RD, Peters J (2020). The hardness of conditional independence testing and the "
        "generalised covariance measure. Annals of Statistics 48."
    ),
    "Smith & VanderWeele 2019": (
        "Smith LH, VanderWeele TJ (2019). Bounding bias due to selection. Epidemiology 30."
    ),
    "Tian & Pearl 2002": (
        "Tian J, Pearl J (2002). A general identification condition for causal effects. "
        "Proceedings of AAAI."
    ),
}
